"""Crops to features on a GPU. It needs no video decoder or service, so it has a command of its own.

python -m lab.bench.gpu
"""

import time
from collections.abc import Callable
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

_MOMENTS = 60
_EAGER_BATCHES = (1, 64, 256, 1024)


class Timed(Runtime):
    """Adds up the time spent in its networks, copies to and from the device included."""

    seconds = 0.0

    def load(self, name: str, build: Callable[[], nn.Module], *example: Any, **options: Any) -> Network:
        network = self.prepare(name, build, *example, **options)

        def timed(*arrays: NDArray[Any]) -> tuple[Floats, ...]:
            began, results = time.perf_counter(), network(*arrays)
            self.seconds += time.perf_counter() - began
            return results

        return timed

    prepare = Runtime.load


class Eager(Timed):
    """The peer: each module as torch runs it by default, in 32 bits."""

    batch = 1

    def prepare(self, name: str, build: Callable[[], nn.Module], *_: Any, **__: Any) -> Network:
        module = build().eval().to(self.device)

        @torch.no_grad()
        def network(*arrays: NDArray[Any]) -> tuple[Floats, ...]:
            batches = zip(
                *(torch.split(torch.from_numpy(array), self.batch) for array in arrays), strict=True
            )
            outputs = [module(*(rows.to(self.device) for rows in batch)) for batch in batches]
            return tuple(torch.cat(parts).cpu().numpy() for parts in zip(*outputs, strict=True))

        return network


def bench(people: int = 512, device: Device = "cuda") -> None:
    """Print person-frames a second, from crops in memory to tracks, and in the networks alone."""
    cv2.setNumThreads(1)
    crops, ours, eager = _crops(people), Timed(device), Eager(device)
    print(f"{ours}\n\n| Networks | Crops to tracks | Networks alone |\n|---|---|---|")
    _report("crossview", Learned(ours), ours, crops)
    peer = Learned(eager)
    for eager.batch in _EAGER_BATCHES:
        _report(f"Eager fp32, batch {eager.batch}", peer, eager, crops[: 4 * eager.batch])


def _report(name: str, method: Learned, runtime: Timed, crops: list[Crops]) -> None:
    method.describe(crops)  # warms up
    runtime.seconds, began = 0.0, time.perf_counter()
    method.describe(crops)
    rates = (len(crops) * _MOMENTS / seconds for seconds in (time.perf_counter() - began, runtime.seconds))
    print("| {} | {:,.0f} | {:,.0f} |".format(name, *rates), flush=True)


def _crops(people: int) -> list[Crops]:
    """Drifting textures, which cost the flow and the networks as much as people do."""
    noise = np.random.default_rng(0).integers(
        0, 256, (CROP_HEIGHT + people, CROP_WIDTH + _MOMENTS, 3), np.uint8
    )
    views = np.lib.stride_tricks.sliding_window_view(cv2.blur(noise, (3, 3)), (CROP_HEIGHT, CROP_WIDTH, 3))
    times_s, boxes = np.arange(_MOMENTS) / 12.5, np.tile([0.0, 0, CROP_WIDTH, CROP_HEIGHT], (_MOMENTS, 1))
    return [
        Crops(times_s, boxes, boxes, np.array(views[person, :_MOMENTS, 0], np.uint8))
        for person in range(people)
    ]


if __name__ == "__main__":
    typer.run(bench)
