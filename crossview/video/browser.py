"""Writing a video, or a span of one, as an MP4 that any browser plays and seeks."""

from __future__ import annotations  # Packet is generic only in its type stubs

import heapq
import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
from av import AudioFrame, AudioStream, Packet, VideoFrame, VideoStream
from av.container import OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from crossview.errors import VideoError
from crossview.video.container import Source
from crossview.video.reader import Frame, Video
from crossview.video.sound import audio

_TICK = Fraction(1, 90_000)
_SAMPLE_RATE = 24_000
_KEY_FRAME_EVERY_S = 2
_BT709 = 1  # FFmpeg's number for that matrix, those primaries and that transfer curve


def preview(
    source: Source, target: Path, start_s: float = 0, end_s: float | None = None, *, pixels: float = math.inf
) -> float:
    """Write upright H.264 with mono sound and no tags. The target appears whole or not at all.

    Frames keep their true spacing, and the first is at 0. A whole video that suits a browser already
    is copied. Any other is encoded, and shrunk to about `pixels` a frame if it has more.

    Returns:
        The time in the source of the first frame written.
    """
    video = Video(source)
    copy = start_s <= 0 and end_s is None and _suits_a_browser(video)
    end_s = math.inf if end_s is None else end_s
    with TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, "preview.mp4").absolute()
        with av.open(str(draft), "w", container_options={"movflags": "+faststart"}) as output:
            first_s, pictures = (
                _copied(video, output) if copy else _encoded(video, output, start_s, end_s, pixels)
            )
            sounds = _sounds(source, output, first_s, end_s)
            for packet in heapq.merge(
                pictures, sounds, key=lambda packet: (packet.dts or 0) * packet.time_base
            ):
                output.mux(packet)
        draft.replace(target)
    return first_s


def _suits_a_browser(video: Video) -> bool:
    with video.packets(0) as (stream, _):
        # Other containers leave out the decoding times that an MP4 needs.
        timed = stream.container.format.name.split(",")[0] in ("mov", "mpegts")
        plain = stream.pix_fmt in ("yuv420p", "yuvj420p") and video.picture.plain
        return timed and plain and video.codec == "h264"


def _copied(video: Video, output: OutputContainer) -> tuple[float, Iterator[Packet[Any]]]:
    with video.packets(0) as (template, _):
        stream = output.add_stream_from_template(template)

    def packets() -> Iterator[Packet[Any]]:
        with video.packets(0) as (_, stored):
            last = -math.inf
            for packet in stored:
                if packet.pts is not None and packet.dts is not None and packet.dts > last:
                    last, origin = packet.dts, round(video.origin_s / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts - origin, packet.dts - origin, stream
                    yield packet

    return 0.0, packets()


def _encoded(
    video: Video, output: OutputContainer, start_s: float, end_s: float, pixels: float
) -> tuple[float, Iterator[Packet[Any]]]:
    width, height = (side + side % 2 for side in video.picture.size_within(pixels))  # H.264 needs even sides
    frames = video.frames(start_s, end_s, size=(width, height))
    first = next(frames, None)
    if first is None:
        raise VideoError(f"the video has no frame in the span from {start_s:g} s")
    rate = Fraction(video.fps).limit_denominator(1001)
    # With no B-frames, frames are stored in the order shown, so uneven times cannot confuse a player.
    options = {"preset": "veryfast", "crf": "20", "bf": "0", "g": str(math.ceil(_KEY_FRAME_EVERY_S * rate))}
    stream = output.add_stream("libx264", rate, options, width=width, height=height, time_base=_TICK)
    assert isinstance(stream, VideoStream)
    stream.colorspace = stream.color_primaries = stream.color_trc = _BT709
    stream.thread_type = "AUTO"
    return first.time_s, _encode(stream, chain([first], frames), first.time_s, round(1 / rate / _TICK))


def _encode(
    stream: VideoStream, frames: Iterator[Frame], first_s: float, ticks: int
) -> Iterator[Packet[Any]]:
    converter = VideoReformatter()

    def converted(frame: Frame) -> VideoFrame:
        rgb = VideoFrame.from_ndarray(frame.image, "rgb24")
        yuv = converter.reformat(
            rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range="MPEG"
        )
        yuv.pts, yuv.time_base = round((frame.time_s - first_s) / _TICK), _TICK
        return yuv

    for frame in chain(map(converted, frames), [None]):
        for packet in stream.encode(frame):
            packet.duration = ticks  # only the last frame's is used, and without it that frame is lost
            yield packet


def _sounds(source: Source, output: OutputContainer, start_s: float, end_s: float) -> Iterator[Packet[Any]]:
    runs = audio(source, _SAMPLE_RATE, start_s, end_s)
    first = next(runs, None)
    if first is None:
        return iter(())
    stream: AudioStream = output.add_stream("aac", _SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")

    def packets() -> Iterator[Packet[Any]]:
        written = 0
        for run in chain([first], runs):
            frame = AudioFrame.from_ndarray(run[None], "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = _SAMPLE_RATE, written, Fraction(1, _SAMPLE_RATE)
            written += len(run)
            yield from stream.encode(frame)
        yield from stream.encode(None)

    return packets()
