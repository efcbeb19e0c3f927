"""Train the joint finder beside a frame network that stays as it is. Run it again to resume.

python -m lab.train.joints SHARDS RUN --minutes 60
"""

from collections.abc import Iterator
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
from crossview.cues.sizes import JOINT_FEATURES
from lab.train.augment import Augment
from lab.train.course import Course
from lab.train.losses import finder_losses
from lab.train.optimiser import Losses, Optimiser, with_channels_last
from lab.train.pool import Batch
from lab.train.shards import read_shard
from lab.weights import save_weights

_CROPS_A_STEP = 64
_SHARDS_AT_ONCE = 96
_RATE = 2e-3


class _Lesson(nn.Module):
    def __init__(self, frame_weights: Path) -> None:
        super().__init__()
        self.frame, self.finder, self.augment = FrameEncoder(), JointFinder(), Augment(hidden_every=10)
        self.frame.load_state_dict(load_file(frame_weights))
        self.frame.eval().requires_grad_(False)

    def forward(self, batch: Batch) -> Losses:
        batch = self.augment(batch)
        with torch.autocast("cpu", torch.bfloat16):
            found = self.finder(self.frame(batch["images"].flatten(0, 1), batch["flow"].flatten(0, 1)))
        return finder_losses(found, batch)


def train(shards: Path, run: Path, minutes: float = 60, weights: Path = WEIGHTS_DIR, seed: int = 0) -> None:
    """Train on a CPU for `minutes` in all, beside the frame network in the folder `weights`."""
    if not any(shards.glob("*.npz")):
        raise typer.BadParameter(f"{shards} holds no shards")
    torch.manual_seed(seed)
    lesson = with_channels_last(_Lesson(weights / "learned-frame.safetensors"))
    optimiser, batches = Optimiser(lesson, _RATE), _batches(shards, np.random.default_rng(seed))
    save = partial(save_weights, lesson.finder, run / "learned-joints.safetensors")
    Course(lesson, optimiser, run / "joints.pt").follow(minutes, lambda: optimiser.step(next(batches)), save)


def _batches(folder: Path, rng: np.random.Generator) -> Iterator[Batch]:
    """Unrelated crops, each as a shot of one frame: neighbours in a shot teach nearly the same."""
    while True:
        paths = sorted(folder.glob("*.npz"))
        shards = [read_shard(paths[index]) for index in rng.permutation(len(paths))[:_SHARDS_AT_ONCE]]
        crops = {
            name: torch.from_numpy(np.concatenate([shard.pop(name) for shard in shards])).flatten(0, 2)
            for name in list(shards[0])
        }
        for rows in torch.randperm(len(crops["images"])).view(-1, _CROPS_A_STEP):
            unused = {"joints": torch.zeros(len(rows), 1, JOINT_FEATURES)}
            yield {name: array[rows, None] for name, array in crops.items()} | unused


if __name__ == "__main__":
    typer.run(train)
