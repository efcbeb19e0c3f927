"""Where local videos lie in time, and which parts of them fall within a span."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cli.errors import CommandError
from cli.output import remark

Bound = datetime | timedelta | None
"""One end of a span: a time, a time after the earliest camera's start, or open."""

_TAG_PRECISION = timedelta(seconds=1)
_SHORTEST_PART = timedelta(seconds=0.2)
_NO_DATE = datetime(1970, 1, 1, tzinfo=UTC)  # the same on every run, so that spans sent apart still line up


@dataclass(frozen=True)
class Part:
    """What becomes one clip. `start` is the file's first frame; None leaves it to the service."""

    video: Path
    camera: str
    start: datetime | None = None
    cut_s: tuple[float, float] | None = None  # from and to, within the file


@dataclass(frozen=True)
class Recording:
    """A file, with the start that its tags claim."""

    video: Path
    tag: datetime | None
    duration: timedelta


def plan(
    cameras: Mapping[str, Sequence[Recording]], start: datetime | None, since: Bound, until: Bound
) -> list[Part]:
    """The parts to upload. `start`, if given, is when each camera's first file begins."""
    tags = [recordings[0].tag for recordings in cameras.values()]
    origin = start or min(filter(None, tags), default=_NO_DATE)
    begin, end = (origin + bound if isinstance(bound, timedelta) else bound for bound in (since, until))
    if begin and end and end <= begin:
        raise CommandError("--to must come after --from.")

    parts = []
    for camera, recordings in cameras.items():
        starts = _starts(recordings, start or recordings[0].tag or origin)
        within = []
        for recording, at in zip(recordings, starts, strict=True):
            head = max((begin or at) - at, timedelta())
            tail = min(end - at, recording.duration) if end else recording.duration
            if tail - head == recording.duration:
                within.append(Part(recording.video, camera, at))
            elif tail - head >= _SHORTEST_PART:
                within.append(Part(recording.video, camera, at, (head.total_seconds(), tail.total_seconds())))
        if not within:
            filmed = f"{starts[0].isoformat()} to {(starts[-1] + recordings[-1].duration).isoformat()}"
            remark(f"Camera {camera} has nothing in that span: its clock runs from {filmed}.")
        parts += within
    if not parts:
        raise CommandError("No camera has anything in that span.")
    return parts


def _starts(recordings: Sequence[Recording], first: datetime) -> list[datetime]:
    """A file follows on from the one before, unless its tag is new and shows a real gap between them."""
    starts, at = [], first
    clock_error, last_tag = None, None
    for recording in recordings:
        if recording.tag and recording.tag != last_tag:  # a GoPro's chapters share one tag
            clock_error = recording.tag - at if clock_error is None else clock_error
            if abs(recording.tag - clock_error - at) > _TAG_PRECISION:
                at = recording.tag - clock_error
            last_tag = recording.tag
        starts.append(at)
        at += recording.duration
    return starts
