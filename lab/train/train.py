"""Train both methods' networks on a folder of shards. Run it again to resume.

python -m lab.train.train SHARDS RUN --minutes 15
"""

import time
from collections import Counter
from pathlib import Path

import torch
import typer

from crossview.models import Device, Runtime
from crossview.models.blazepose import load_blazepose
from lab.train.networks import Networks
from lab.train.optimiser import Optimiser, Replayed
from lab.train.pool import Pool

_SAVE_EVERY_S = 20
_WARM_UP_STEPS = 150
_COOL_DOWN = 0.9  # the share of the time over which the learning rate falls to 0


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
    networks = Networks().to(runtime.device)
    for layer in networks.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if start_from:
        networks.load(start_from)
    optimiser, checkpoint = Optimiser(networks, rate), run / "checkpoint.pt"
    step, spent_s = _resume(checkpoint, networks, optimiser)
    if runtime.device == "cuda":
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
        networks.frame_pass = torch.compile(networks.frame_pass)  # type: ignore[method-assign]
        networks.augment.compile()

    pool = Pool(shards, load_blazepose(runtime), runtime.device, capacity)
    while pool.added < episodes:
        if not pool.refill(wait=True):
            raise typer.BadParameter(f"{shards} holds fewer than {episodes} episodes")
    take_step = Replayed(optimiser.step, pool.draw(episodes)) if runtime.device == "cuda" else optimiser.step
    while spent_s < 60 * minutes:
        began, first, totals = time.monotonic(), step, Counter[str]()
        while (elapsed_s := time.monotonic() - began) < min(_SAVE_EVERY_S, 60 * minutes - spent_s):
            pool.refill()
            step, left = step + 1, 1 - (spent_s + elapsed_s) / (60 * minutes)
            optimiser.pace.fill_(min(step / _WARM_UP_STEPS, 1, left / _COOL_DOWN))
            totals.update({name: loss.clone() for name, loss in take_step(pool.draw(episodes)).items()})
        spent_s += elapsed_s
        _save(checkpoint, networks, optimiser, step, spent_s)
        means = " ".join(f"{name.lstrip('_')} {total / (step - first):.3f}" for name, total in totals.items())
        print(f"{spent_s:.0f} s, step {step}, {pool.added} episodes read: {means}", flush=True)


def _save(checkpoint: Path, networks: Networks, optimiser: Optimiser, step: int, spent_s: float) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    states = [part.state_dict() for part in optimiser.parts]
    torch.save((networks.state_dict(), states, step, spent_s), partial := checkpoint.with_suffix(".partial"))
    partial.replace(checkpoint)
    networks.save(checkpoint.parent)


def _resume(checkpoint: Path, networks: Networks, optimiser: Optimiser) -> tuple[int, float]:
    if not checkpoint.exists():
        return 0, 0.0
    weights, states, step, spent_s = torch.load(checkpoint, map_location="cpu")
    networks.load_state_dict(weights)
    for part, state in zip(optimiser.parts, states, strict=True):
        part.load_state_dict(state)
    return step, spent_s


if __name__ == "__main__":
    typer.run(train)
