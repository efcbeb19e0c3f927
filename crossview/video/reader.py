"""Reading any span of a video, with each frame's own timestamp."""

from __future__ import annotations  # Packet is generic only in its type stubs

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice, tee
from typing import Any

import av
from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from crossview.arrays import Pixels
from crossview.errors import VideoError
from crossview.video.container import Source, open_container
from crossview.video.picture import Picture
from crossview.video.sampling import Slots, frame_rate

_PACKETS_FOR_RATE = 120
_MOST_REORDERED = 16  # frames by which the stored order may differ from the order shown
_LONGEST_STEP_BACK_S = 2.0  # a frame slightly out of order is dropped; more is a broken clock


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright RGB image [H, W, 3] with square pixels, and its time from the first video frame."""

    time_s: float
    image: Pixels


class Video:
    """A file's moving picture. Making one reads only its start, and raises VideoError if that is bad."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with open_container(source) as container:
            stream = _moving_picture(container)
            stream.thread_count = 1
            self._index, self._tick = stream.index, stream.time_base or 1
            self.codec = stream.codec_context.codec.canonical_name
            self._in_stored_order = container.format.name == "avi"  # it has no stamps for the order shown
            to_decode, to_time = tee(_from_key_frame(container, stream))
            first = next(self._decode(stream, to_decode), None)
            del to_decode  # or the tee would keep every packet for it
            if first is None:
                raise VideoError(
                    "no frame of the video can be decoded: it is damaged, encrypted or elsewhere"
                )
            self.origin_s, frame = first
            self.picture = Picture(frame, stream.sample_aspect_ratio)
            stamps_s = [self._stamp_s(packet) for packet in islice(to_time, _PACKETS_FOR_RATE)]
            self.fps = frame_rate(stamps_s)
            self._packet_origin_s = stamps_s[0] if self._in_stored_order else self.origin_s
            self._stated_s = (container.duration or 0) / av.time_base

    def duration_s(self) -> float:
        """To the end of the last frame, measured, because headers omit it or count the audio too."""
        with self.packets(self._stated_s) as (_, packets):
            last_s = max((self._time_s(packet) for packet in packets if not packet.is_discard), default=0)
        return round(max(last_s, 0) + 1 / self.fps, 6)

    def frames(
        self,
        start_s: float = 0,
        end_s: float = math.inf,
        *,
        size: tuple[int, int] | None = None,
        sampled: bool = False,
        threads: int | None = None,
    ) -> Iterator[Frame]:
        """The frames from `start_s` up to but not including `end_s`: the same as a straight read gives.

        Args:
            size: Width and height to scale to.
            sampled: Give only the moments that are analysed; see `sampling`.
            threads: For the decoder. By default, every core.
        """
        slots = Slots.for_rate(self.fps) if sampled else None
        from_s = start_s - (slots.length_s if slots else 0)  # an earlier frame may have taken the first slot
        size = size or (self.picture.width, self.picture.height)
        previous_s = -math.inf
        with self.packets(from_s) as (stream, packets):
            stream.thread_type, stream.thread_count = "AUTO", threads or 0
            if self.codec == "h264" and not self._in_stored_order:
                packets = self._skipping_unused(stream, packets, from_s, slots)
            for stamp_s, frame in self._decode(stream, packets):
                time_s = round(stamp_s - self.origin_s, 6)
                if time_s >= end_s:
                    return
                if time_s < previous_s - _LONGEST_STEP_BACK_S:
                    raise VideoError(f"the video's clock jumps back after {previous_s:.1f} s: split it there")
                if time_s <= previous_s or time_s < 0:
                    continue
                taken = slots and previous_s >= 0 and slots.index(time_s) == slots.index(previous_s)
                previous_s = time_s
                if time_s >= start_s and not taken:
                    yield Frame(time_s, self.picture.render(frame, size))

    @contextmanager
    def packets(self, from_s: float) -> Iterator[tuple[VideoStream, Iterator[Packet[Any]]]]:
        """The stream and its packets, from a key frame at or before a time."""
        # Some formats seek only roughly, so look at where the seek landed and go further back if need be.
        from_s -= _MOST_REORDERED / self.fps if self._in_stored_order else 0
        margin_s = 0.0
        while True:
            with open_container(self.source) as container:
                stream = container.streams[self._index]
                assert isinstance(stream, VideoStream)
                from_start = from_s - margin_s <= 0
                if not from_start:
                    with suppress(av.FFmpegError):
                        container.seek(int((self.origin_s + from_s - margin_s) / self._tick), stream=stream)
                packets = _from_key_frame(container, stream)
                key = list(islice(packets, 1))
                if from_start or (key and self._time_s(key[0]) <= from_s):
                    yield stream, chain(key, packets)
                    return
            margin_s = 2 * margin_s + 1

    def _skipping_unused(
        self, stream: VideoStream, packets: Iterable[Packet[Any]], from_s: float, slots: Slots | None
    ) -> Iterator[Packet[Any]]:
        """Let the decoder pass over a frame that will not be given and that no other frame builds on."""
        recent: list[float] = []
        for packet in packets:
            time_s = self._time_s(packet)
            beaten = slots and any(0 <= t < time_s and slots.index(t) == slots.index(time_s) for t in recent)
            stream.codec_context.skip_frame = "NONREF" if beaten or time_s < from_s else "DEFAULT"
            recent = [*recent[-7:], time_s]
            yield packet

    def _decode(
        self, stream: VideoStream, packets: Iterable[Packet[Any]]
    ) -> Iterator[tuple[float, VideoFrame]]:
        """Frames with their stamps in seconds. A damaged packet costs its frame, not the clip."""
        last = step = 0
        for packet in chain(packets, [None]):
            try:
                decoded = stream.decode(packet)
            except av.FFmpegError:
                continue
            for frame in decoded:
                stamp = frame.dts if self._in_stored_order else frame.pts
                if stamp is not None:  # the frames that leave the decoder last may have none
                    step = stamp - last
                last += step
                yield float(last * self._tick), frame

    def _stamp_s(self, packet: Packet[Any]) -> float:
        stamp = packet.dts if self._in_stored_order or packet.pts is None else packet.pts
        return float((stamp or 0) * self._tick)

    def _time_s(self, packet: Packet[Any]) -> float:
        return round(self._stamp_s(packet) - self._packet_origin_s, 6)


def frames(source: Source, start_s: float = 0, end_s: float = math.inf) -> Iterator[Frame]:
    """Every frame of a span at full size. `Video.frames` has more choices."""
    return Video(source).frames(start_s, end_s)


def demux(container: InputContainer, stream: Stream) -> Iterator[Packet[Any]]:
    """One stream's packets, without reading the others' where the format allows."""
    for other in container.streams:
        other.discard = Discard.default if other.index == stream.index else Discard.all
    try:
        for packet in container.demux(stream):
            if packet.size:
                yield packet
            elif packet.dts is None:
                return  # PyAV's end mark, past which it trips over any stream that began mid-file
    except av.FFmpegError as error:
        raise VideoError(f"the video is damaged: {error.strerror}") from error


def _from_key_frame(container: InputContainer, stream: Stream) -> Iterator[Packet[Any]]:
    return dropwhile(lambda packet: not packet.is_keyframe, demux(container, stream))


def _moving_picture(container: InputContainer) -> VideoStream:
    """The largest video track that is not a cover or a still."""
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        raise VideoError("the file has no video track")
    tracks = [track for track in tracks if track.codec_context is not None]
    if not tracks:
        raise VideoError("the video's codec is not one that can be decoded")
    return max(tracks, key=lambda track: (_moves(track), track.width * track.height))


def _moves(track: VideoStream) -> bool:
    return track.frames != 1 and (track.average_rate or 1) >= 1
