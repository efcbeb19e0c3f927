"""A run of training by the clock, which picks up where it stopped."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from lab.train.optimiser import Losses, Optimiser

_SAVE_EVERY_S = 20
_WARM_UP_STEPS = 150
_COOL_DOWN = 0.9  # the share of the time over which the learning rate falls to 0


class Course:
    """Restores a module and its optimiser from the checkpoint, if there is one."""

    def __init__(self, module: nn.Module, optimiser: Optimiser, checkpoint: Path) -> None:
        self._module, self._optimiser, self._checkpoint = module, optimiser, checkpoint
        self._step, self._spent_s = 0, 0.0
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        if checkpoint.exists():
            weights, states, self._step, self._spent_s = torch.load(checkpoint, map_location="cpu")
            module.load_state_dict(weights)
            for part, state in zip(optimiser.parts, states, strict=True):
                part.load_state_dict(state)

    def follow(self, minutes: float, take_step: Callable[[], Losses], save: Callable[[], None]) -> None:
        """Take steps until `minutes` have been spent in all. `save` is called with each checkpoint."""
        while (left_s := 60 * minutes - self._spent_s) > 0:
            began, first, totals = time.monotonic(), self._step, Counter[str]()
            while (elapsed_s := time.monotonic() - began) < min(_SAVE_EVERY_S, left_s):
                self._step += 1
                left = (left_s - elapsed_s) / (60 * minutes)
                self._optimiser.pace.fill_(min(self._step / _WARM_UP_STEPS, 1, left / _COOL_DOWN))
                totals.update({name: loss.clone() for name, loss in take_step().items()})
            self._spent_s += elapsed_s
            self._save()
            save()
            means = (
                f"{name.lstrip('_')} {total / (self._step - first):.3f}" for name, total in totals.items()
            )
            print(f"{self._spent_s:.0f} s, step {self._step}:", *means, flush=True)

    def _save(self) -> None:
        states = [part.state_dict() for part in self._optimiser.parts]
        partial = self._checkpoint.with_suffix(".partial")
        torch.save((self._module.state_dict(), states, self._step, self._spent_s), partial)
        partial.replace(self._checkpoint)
