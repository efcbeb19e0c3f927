"""Muon for the hidden layers' matrices and AdamW for the rest."""

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.05


class Optimiser:
    def __init__(self, module: nn.Module) -> None:
        self._module = module
        self._hidden = [
            weight for weight in module.parameters() if weight.ndim > 1 and weight[0].numel() >= 48
        ]
        # torch's Muon takes matrices alone, so it is given each kernel as a matrix over the same memory.
        self._matrices = [_as_matrix(weight.detach()) for weight in self._hidden]
        rest = [
            weight for weight in module.parameters() if all(weight is not other for other in self._hidden)
        ]
        self.parts = (
            torch.optim.Muon(self._matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        )

    def step(self, loss: Tensor, rate: float) -> None:
        self._module.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._module.parameters(), 5.0)
        for matrix, weight in zip(self._matrices, self._hidden, strict=True):
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def _as_matrix(weight: Tensor) -> Tensor:
    """A view [outputs, rest]. Kernels of 2D convolutions lie channels last."""
    return (weight.permute(0, 2, 3, 1) if weight.ndim == 4 else weight).view(len(weight), -1)
