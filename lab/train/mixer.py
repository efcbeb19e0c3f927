"""Train the joint mixer on what the shipped networks make of some shards. Run it again to resume.

python -m lab.train.mixer SHARDS RUN --minutes 6
"""

from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
import typer
from rich.progress import track
from torch import nn

from crossview.cues.mixer_module import JointMixer
from crossview.methods.learned import Learned
from crossview.models import Runtime
from crossview.tracking.crops import Crops
from lab.train.course import Course
from lab.train.losses import mixer_losses
from lab.train.optimiser import Losses, Optimiser
from lab.train.pool import Batch
from lab.train.shards import read_shard
from lab.weights import save_weights

_SHOTS_A_STEP = 32
_RATE = 3e-3


class _Lesson(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mixer = JointMixer()

    def forward(self, batch: Batch) -> Losses:
        with torch.autocast("cpu", torch.bfloat16):
            shift, log_error = self.mixer(batch["others"], batch["signs"])
        return mixer_losses(shift, log_error.float(), batch["needed"])


def train(shards: Path, run: Path, minutes: float = 6, most_shards: int = 500, seed: int = 0) -> None:
    """Train on a CPU for `minutes` in all, after the time that the other networks take over the shards."""
    if not (paths := sorted(shards.glob("*.npz"))[-most_shards:]):
        raise typer.BadParameter(f"{shards} holds no shards")
    torch.manual_seed(seed)
    lesson, method = _Lesson(), Learned(Runtime())
    optimiser = Optimiser(lesson, _RATE)
    course = Course(lesson, optimiser, run / "mixer.pt")
    guessed = [_guessed(method, path, run / f"guesses-{path.stem}.pt") for path in track(paths, "Guessing")]
    shots = {name: torch.cat([each[name] for each in guessed]) for name in guessed[0]}

    def step() -> Losses:
        rows = torch.randint(len(shots["needed"]), (_SHOTS_A_STEP,))
        return optimiser.step({name: array[rows].float() for name, array in shots.items()})

    course.follow(minutes, step, partial(save_weights, lesson.mixer, run / "learned-mixer.safetensors"))


def _guessed(method: Learned, shard: Path, kept: Path) -> Batch:
    """The mixer's inputs for a shard's shots, and the shift that each joint needs."""
    if not kept.exists():
        shots = {name: np.concatenate(array) for name, array in read_shard(shard).items()}
        nowhere = repeat(np.zeros((shots["times_s"].shape[1], 4)))
        observed = method.observe(list(map(Crops, shots["times_s"], nowhere, nowhere, shots["images"])))
        found, others, signs = map(np.array, zip(*(each.guesses for each in observed), strict=True))
        arrays = {"others": others, "signs": signs, "needed": shots["keypoints"] - found}
        unfinished = kept.with_suffix(".partial")
        torch.save({name: torch.from_numpy(array).half() for name, array in arrays.items()}, unfinished)
        unfinished.replace(kept)
    batch: Batch = torch.load(kept)
    return batch


if __name__ == "__main__":
    typer.run(train)
