"""Train the joint finder beside a frame network that stays as it is. Run it again to resume.

python -m lab.train.joints SHARDS RUN --minutes 50
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.torch import load_file
from torch import nn

from crossview.cues.frame_module import FrameEncoder
from crossview.cues.joints_module import JointFinder
from crossview.cues.shipped import WEIGHTS_DIR
from crossview.models import Device, Runtime
from lab.train.augment import Augment
from lab.train.course import Course
from lab.train.episodes import MIXES
from lab.train.losses import finder_losses
from lab.train.optimiser import Batch, Losses, Optimiser, half_precision, with_channels_last
from lab.train.pool import Pool
from lab.weights import save_weights

_RATE = 2e-3


class _Lesson(nn.Module):
    def __init__(self, frame_weights: Path) -> None:
        super().__init__()
        self.frame, self.finder, self.augment = FrameEncoder(), JointFinder(), Augment(hidden_every=10)
        self.frame.load_state_dict(load_file(frame_weights))
        self.frame.eval().requires_grad_(False)

    def forward(self, batch: Batch) -> Losses:
        batch = self.augment(batch)
        with half_precision(batch["images"]):
            found = self.finder(self.frame(batch["images"].flatten(0, 1), batch["flow"].flatten(0, 1)))
        return finder_losses(found, batch)


def train(
    shards: Path,
    run: Path,
    minutes: float = 50,
    episodes: int = 16,
    capacity: int = 4000,
    weights: Path = WEIGHTS_DIR,
    device: Device = "auto",
    seed: int = 0,
) -> None:
    """Train for `minutes` in all, on `episodes` a step, holding `capacity` of them (1.8 MB each) in memory.

    The frame network is the one in the folder `weights`.
    """
    torch.manual_seed(seed)
    device, rng = Runtime(device).device, np.random.default_rng(seed)
    lesson = with_channels_last(_Lesson(weights / "learned-frame.safetensors").to(device))
    optimiser = Optimiser(lesson, _RATE)
    course = Course(lesson, optimiser, run / "joints.pt")

    def one_moment() -> slice:
        """Neighbours in a shot teach nearly the same."""
        moment = int(rng.integers(MIXES["poses"].frames))
        return slice(moment, moment + 1)

    step = Pool(shards, None, device, capacity).feed(optimiser, episodes, one_moment)
    course.follow(minutes, step, partial(save_weights, lesson.finder, run / "learned-joints.safetensors"))


if __name__ == "__main__":
    typer.run(train)
