"""Crops to features on a GPU. It needs no video decoder or service, so it has a command of its own.

python -m lab.bench.gpu
"""

import timeit
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import typer
from numpy.typing import NDArray
from torch import nn

from crossview.arrays import Floats
from crossview.methods.learned import Learned
from crossview.models import Device, Network, Runtime
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, Crops

_SAMPLES = Path(__file__).parents[2] / "samples" / "pairs"
_MOMENTS = 60
_EAGER_BATCHES = (1, 64, 256, 1024)  # rows: crops, or windows of time
_EAGER_CALLS = 16  # at most, at each size


@dataclass
class Watched:
    """A network, how its module is built, and the inputs that it has been given."""

    network: Network
    build: Callable[[], nn.Module]
    calls: list[tuple[NDArray[Any], ...]] = field(default_factory=list)

    def __call__(self, *arrays: NDArray[Any]) -> tuple[Floats, ...]:
        self.calls.append(arrays)
        return self.network(*arrays)


class Watching(Runtime):
    def __init__(self, device: Device) -> None:
        super().__init__(device, use_torch=True)
        self.watched: list[Watched] = []

    def load(self, name: str, build: Callable[[], nn.Module], *example: Any, **options: Any) -> Network:
        self.watched.append(Watched(super().load(name, build, *example, **options), build))
        return self.watched[-1]


def bench(people: int = 512, device: Device = "cuda") -> None:
    """Print person-frames a second. Every row includes the copies to and from the device."""
    cv2.setNumThreads(1)
    crops, runtime = _crops(people), Watching(device)
    Learned(runtime).describe(crops)
    method = Learned(Runtime(device, use_torch=True))
    seconds = {"crossview, crops to tracks": _seconds(partial(method.describe, crops))}

    ours, eager = [], []
    for watched in runtime.watched:
        arrays = [np.concatenate(column) for column in zip(*watched.calls, strict=True)]
        ours.append(_seconds(partial(watched.network, *arrays)))
        module = watched.build().eval().to(device)
        eager.append([_eager_seconds(module, arrays, batch, device) for batch in _EAGER_BATCHES])
    seconds["crossview, networks alone"] = sum(ours)
    seconds["Eager fp32, networks alone, each at its best batch"] = sum(map(min, eager))
    seconds["Eager fp32, networks alone, batch 1"] = sum(each[0] for each in eager)
    print(f"{runtime}\n\n| Work | Person-frames a second |\n|---|--:|")
    for name, spent_s in seconds.items():
        print(f"| {name} | {people * _MOMENTS / spent_s:,.0f} |")


def _eager_seconds(module: nn.Module, arrays: list[NDArray[Any]], batch: int, device: str) -> float:
    """How long the peer takes over all the rows, from its pace over the first few batches."""
    tensors = [torch.from_numpy(array[: batch * _EAGER_CALLS]) for array in arrays]

    @torch.no_grad()
    def run() -> None:
        for rows in zip(*(torch.split(tensor, batch) for tensor in tensors), strict=True):
            for output in module(*(each.to(device) for each in rows)):
                output.cpu()

    return _seconds(run) * len(arrays[0]) / len(tensors[0])


def _seconds(work: Callable[[], object]) -> float:
    """The median of three runs, after one to warm up."""
    return float(np.median(timeit.repeat(work, number=1, repeat=4)[1:]))


def _crops(people: int) -> list[Crops]:
    """The sample pairs' walkers, over and over. OpenCV reads them, since a GPU's host may lack PyAV."""
    walkers = []
    for path in sorted(_SAMPLES.glob("*.mp4")):
        video = cv2.VideoCapture(str(path))
        walkers.append(np.array([video.read()[1] for _ in range(2 * _MOMENTS)], np.uint8)[::2, ..., ::-1])
    times_s, boxes = np.arange(_MOMENTS) / 12.5, np.tile([0.0, 0, CROP_WIDTH, CROP_HEIGHT], (_MOMENTS, 1))
    return [Crops(times_s, boxes, boxes, images.copy()) for images in islice(cycle(walkers), people)]


if __name__ == "__main__":
    typer.run(bench)
