"""What can be learned of a video without decoding more than its first frame."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from av.container import InputContainer

from crossview.errors import VideoError
from crossview.video.container import Source, ending, open_container
from crossview.video.reader import Video

StartSource = Literal["timecode", "creation_time"]

_DAY = timedelta(days=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})")
_UNSET_TIMECODE = re.compile(r"0[01]:00:00.0+")  # where editors start counting
_SAMSUNG_SLOWED = b"Super_SlowMotion_Data"  # a field of the trailer: which span is slowed, but not how much


@dataclass(frozen=True)
class VideoInfo:
    """A video's facts. `width` and `height` count upright, square pixels.

    `start` is when the file's tags say that its first frame was taken, and `start_source` names the
    tag. It is only a hint: most cameras write local time and call it UTC.

    `real_time` is false if the file says that it is slow motion or a time-lapse. Its times are those at
    which it plays, so its motion cannot be compared with other cameras'.
    """

    width: int
    height: int
    duration_s: float
    fps: float
    codec: str
    has_audio: bool
    start: datetime | None
    start_source: StartSource | None
    real_time: bool


def inspect(source: Source) -> VideoInfo:
    """Read the start and the end of a file. Raises VideoError, naming the cause, if it is no use."""
    video = Video(source)
    duration_s = video.duration_s()
    if duration_s > _DAY.total_seconds():
        raise VideoError("the video's timestamps span more than a day: split it")
    with open_container(source) as container:
        has_audio = any(track.codec_context is not None for track in container.streams.audio)
        start, start_source = _tagged_start(container, video.fps)
        real_time = not (_filmed_at_another_rate(container, video.fps) or _SAMSUNG_SLOWED in ending(source))
    size = video.picture.width, video.picture.height
    return VideoInfo(*size, duration_s, video.fps, video.codec, has_audio, start, start_source, real_time)


def _filmed_at_another_rate(container: InputContainer, fps: float) -> bool:
    """Android's tag. In poor light a phone films at as little as half the rate that it states."""
    with suppress(ValueError):
        return not fps / 3 < float(container.metadata.get("com.android.capture.fps", "")) < 3 * fps
    return False


def timecode_seconds(timecode: str, fps: float) -> float | None:
    """The true time since midnight. A timecode counts frames, so at 29.97 fps it runs slow or skips."""
    if not (parts := _TIMECODE.fullmatch(timecode)):
        return None
    hours, minutes, seconds, frame = (int(parts[group]) for group in (1, 2, 3, 5))
    minutes += 60 * hours
    nominal = max(round(fps), 1)
    count = (60 * minutes + seconds) * nominal + frame
    if parts[4] != ":":  # drop-frame leaves out the first numbers of nine minutes in ten
        count -= nominal // 15 * (minutes - minutes // 10)
    return count / (fps if math.isclose(fps * 1.001, nominal) else nominal)


def _tagged_start(container: InputContainer, fps: float) -> tuple[datetime | None, StartSource | None]:
    created = next(_creation_times(container), None)
    for tags in (*(track.metadata for track in container.streams), container.metadata):
        timecode = tags.get("timecode", tags.get("TIMECODE", ""))
        seconds = timecode_seconds(timecode, fps)
        if seconds is not None and not _UNSET_TIMECODE.fullmatch(timecode):
            start = _EPOCH + timedelta(seconds=seconds)
            return start + _DAY * (round((created - start) / _DAY) if created else 0), "timecode"
    return created, "creation_time" if created else None


def _creation_times(container: InputContainer) -> Iterator[datetime]:
    # Apple's own tag has a zone and is the moment of capture, where the other may be that of an export.
    for name in ("com.apple.quicktime.creationdate", "creation_time", "CREATION_TIME"):
        with suppress(ValueError):
            time = datetime.fromisoformat(container.metadata.get(name, ""))
            if 1970 < time.year < 3000:
                yield time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
