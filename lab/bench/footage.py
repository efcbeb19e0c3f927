"""Video of any length for the benchmarks, made by playing the samples to and fro."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from crossview.filenames import videos_in
from crossview.video import Frame, frames
from lab.bench.measure import Setup

_FULL_HD, _FULL_HD_FPS = (1920, 1080), 30
_PHONE_BITS_PER_S = 16_000_000  # which sets the cost of decoding
_SMALL, _SMALL_FPS, _SMALL_BITS_PER_S = (320, 180), 10, 200_000


def wide_1080p(setup: Setup, seconds: float) -> Path:
    """The sample scene's first camera, enlarged and with a sensor's noise."""
    source = setup.scene / "a.mp4"
    noise = np.random.default_rng(0).integers(0, 6, (7, *_FULL_HD[::-1], 3), np.uint8)

    def write(lap: Path) -> None:
        images = (
            cv2.add(cv2.resize(image, _FULL_HD, interpolation=cv2.INTER_CUBIC), noise[index % len(noise)])
            for index, image in enumerate(_to_and_fro([frame.image for frame in frames(source)]))
        )
        _encode(images, lap, _FULL_HD, _FULL_HD_FPS, _PHONE_BITS_PER_S)

    return _repeated(setup.cache / f"wide-{source.stat().st_size}.mp4", write, seconds)


def two_walkers(setup: Setup, seconds: float) -> Path:
    """Two cropped samples side by side in a small frame. Nobody leaves, so tracks grow with the clip."""
    sources = videos_in(setup.scene.with_name("pairs"))[:4:2]

    def write(lap: Path) -> None:
        views = [
            [cv2.resize(frame.image, (90, 180)) for frame in _at_rate(video, _SMALL_FPS)] for video in sources
        ]
        wall = np.full((180, 70, 3), 128, np.uint8)
        images = [np.hstack([wall, one, other, wall]) for one, other in zip(*views, strict=False)]
        _encode(_to_and_fro(images), lap, _SMALL, _SMALL_FPS, _SMALL_BITS_PER_S)

    return _repeated(setup.cache / f"walkers-{sources[0].stat().st_size}.mp4", write, seconds)


def _at_rate(video: Path, fps: int) -> list[Frame]:
    return list({round(frame.time_s * fps): frame for frame in frames(video)}.values())


def _to_and_fro(images: list[Any]) -> list[Any]:
    return images + images[::-1]


def _repeated(lap: Path, write: Callable[[Path], None], seconds: float) -> Path:
    _cached(lap, write)
    return _cached(lap.with_stem(f"{lap.stem}-{seconds:g}s"), lambda draft: _loop(lap, draft, seconds))


def _cached(target: Path, write: Callable[[Path], None]) -> Path:
    if not target.exists():
        write(draft := target.with_suffix(".draft.mp4"))
        draft.rename(target)
    return target


def _encode(images: Iterable[Any], target: Path, size: tuple[int, int], fps: int, bits_per_s: int) -> None:
    with av.open(str(target), "w") as output:
        options = {"preset": "veryfast", "g": str(fps)}
        stream = output.add_stream(
            "libx264", fps, options, width=size[0], height=size[1], bit_rate=bits_per_s
        )
        assert isinstance(stream, av.VideoStream)
        for image in images:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        output.mux(stream.encode())


def _loop(lap: Path, target: Path, seconds: float) -> None:
    with av.open(str(lap)) as source, av.open(str(target), "w") as output:
        stream = source.streams.video[0]
        copy, lap_s = output.add_stream_from_template(stream), stream.frames / Fraction(stream.base_rate or 1)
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
