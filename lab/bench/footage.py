"""Full-size video for the benchmarks, made from the small samples."""

from collections.abc import Callable
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import cv2
import numpy as np

from crossview.video import frames
from lab.bench.measure import Setup

_SIZE, _FPS = (1920, 1080), 30
_BITS_PER_S = 16_000_000  # what a phone records at, which sets the cost of decoding


def wide_1080p(setup: Setup, seconds: float) -> Path:
    """The sample scene's first camera, enlarged and with a sensor's noise, played to and fro."""
    source = setup.scene / "a.mp4"
    stem = f"wide-{source.stat().st_size}"
    lap = _cached(setup.cache / f"{stem}.mp4", lambda draft: _enlarge(source, draft))
    return _cached(setup.cache / f"{stem}-{seconds:g}s.mp4", lambda draft: _loop(lap, draft, seconds))


def _cached(target: Path, write: Callable[[Path], None]) -> Path:
    if not target.exists():
        write(draft := target.with_suffix(".draft.mp4"))
        draft.rename(target)
    return target


def _enlarge(source: Path, target: Path) -> None:
    images = [frame.image for frame in frames(source)]
    noise = np.random.default_rng(0).integers(0, 6, (7, *_SIZE[::-1], 3), np.uint8)
    with av.open(str(target), "w") as output:
        options = {"preset": "veryfast", "g": str(_FPS)}
        stream = output.add_stream(
            "libx264", _FPS, options, width=_SIZE[0], height=_SIZE[1], bit_rate=_BITS_PER_S
        )
        assert isinstance(stream, av.VideoStream)
        for index, image in enumerate(images + images[::-1]):
            large = cv2.add(
                cv2.resize(image, _SIZE, interpolation=cv2.INTER_CUBIC), noise[index % len(noise)]
            )
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(large, np.uint8), "rgb24")))
        output.mux(stream.encode())


def _loop(lap: Path, target: Path, seconds: float) -> None:
    with av.open(str(lap)) as source, av.open(str(target), "w") as output:
        stream = source.streams.video[0]
        copy, lap_s = output.add_stream_from_template(stream), Fraction(stream.frames, _FPS)
        for laps in count():
            source.seek(0)
            for packet in source.demux(stream):
                if packet.pts is None or packet.dts is None:
                    continue
                ticks = round(laps * lap_s / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + ticks, packet.dts + ticks, copy
                if packet.is_keyframe and packet.pts * packet.time_base >= seconds:
                    return
                output.mux(packet)
