"""Train both methods' networks on a folder of shards. Run it again to resume.

python -m lab.train.train SHARDS RUN --minutes 15
"""

from functools import partial
from pathlib import Path

import torch
import typer

from crossview.models import Device, Runtime
from crossview.models.blazepose import load_blazepose
from lab.train.course import Course
from lab.train.networks import Networks
from lab.train.optimiser import Optimiser, with_channels_last
from lab.train.pool import Pool


def train(
    shards: Path,
    run: Path,
    minutes: float = 15,
    episodes: int = 32,
    capacity: int = 2000,
    rate: float = 1.5e-3,
    start_from: Path | None = None,
    device: Device = "auto",
    seed: int = 0,
) -> None:
    """Train for `minutes` in all, on `episodes` a step, holding `capacity` of them (5.4 MB each) in memory.

    The weights in `run` are ready to copy to `crossview/weights`.
    """
    torch.manual_seed(seed)
    runtime = Runtime(device)
    networks = with_channels_last(Networks().to(runtime.device))
    if start_from:
        networks.load(start_from)
    optimiser = Optimiser(networks, rate)
    course = Course(networks, optimiser, run / "checkpoint.pt")
    if runtime.device == "cuda":
        networks.frame_pass = torch.compile(networks.frame_pass)  # type: ignore[method-assign]
        networks.augment.compile()
    pool = Pool(shards, load_blazepose(runtime), runtime.device, capacity)
    course.follow(minutes, pool.feed(optimiser, episodes), partial(networks.save, run))


if __name__ == "__main__":
    typer.run(train)
