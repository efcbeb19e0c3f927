"""Train the joint mixer on what the shipped networks make of some shards. Run it again to resume.

python -m lab.train.mixer SHARDS RUN --minutes 6
"""

from concurrent.futures import ThreadPoolExecutor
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
from crossview.models import Device, Runtime
from crossview.tracking.crops import Crops
from lab.train.course import Course
from lab.train.losses import mixer_losses
from lab.train.optimiser import Batch, Losses, Optimiser, half_precision
from lab.train.shards import read_shard
from lab.weights import save_weights

_RATE = 3e-3


class _Lesson(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mixer = JointMixer()

    def forward(self, batch: Batch) -> Losses:
        with half_precision(batch["signs"]):
            shift, log_error = self.mixer(batch["others"], batch["signs"])
        return mixer_losses(shift, log_error.float(), batch["needed"])


def train(
    shards: Path,
    run: Path,
    minutes: float = 6,
    shots: int = 32,
    most_shards: int = 500,
    device: Device = "auto",
    seed: int = 0,
) -> None:
    """Train for `minutes` in all, on `shots` a step, after the other networks have seen the last shards."""
    if not (paths := sorted(shards.glob("*.npz"))[-most_shards:]):
        raise typer.BadParameter(f"{shards} holds no shards")
    torch.manual_seed(seed)
    runtime = Runtime(device)
    lesson = _Lesson().to(runtime.device)
    optimiser = Optimiser(lesson, _RATE)
    course = Course(lesson, optimiser, run / "mixer.pt")
    with ThreadPoolExecutor() as pool:
        guessing = pool.map(partial(_guessed, Learned(runtime), run), paths)
        guessed = list(track(guessing, "Guessing", len(paths)))
    arrays = {name: torch.cat([each[name] for each in guessed]).to(runtime.device) for name in guessed[0]}

    def draw() -> Batch:
        rows = torch.randint(len(arrays["needed"]), (shots,), device=runtime.device)
        return {name: array[rows].float() for name, array in arrays.items()}

    take_step = optimiser.step_for(draw())
    save = partial(save_weights, lesson.mixer, run / "learned-mixer.safetensors")
    course.follow(minutes, lambda: take_step(draw()), save)


def _guessed(method: Learned, run: Path, shard: Path) -> Batch:
    """The mixer's inputs for a shard's shots, and the shift that each joint needs."""
    kept = run / f"guesses-{shard.stem}.pt"
    if not kept.exists():
        shots = {name: np.concatenate(array) for name, array in read_shard(shard).items()}
        nowhere = repeat(np.zeros((shots["times_s"].shape[1], 4)))
        people = list(map(Crops, shots["times_s"], nowhere, nowhere, shots["images"]))
        observed = method.observe(people, shots["flow"])
        found, others, signs = map(np.array, zip(*(each.guesses for each in observed), strict=True))
        arrays = {"others": others, "signs": signs, "needed": shots["keypoints"] - found}
        unfinished = kept.with_suffix(".partial")
        torch.save({name: torch.from_numpy(array).half() for name, array in arrays.items()}, unfinished)
        unfinished.replace(kept)
    batch: Batch = torch.load(kept)
    return batch


if __name__ == "__main__":
    typer.run(train)
