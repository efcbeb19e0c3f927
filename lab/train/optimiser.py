"""One training step: Muon for the hidden layers' matrices, and AdamW for the rest."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor, nn

Batch = dict[str, Tensor]
"""Arrays of [shots, moments, ...]."""
Losses = dict[str, Tensor]

_Module = TypeVar("_Module", bound=nn.Module)
_WEIGHT_DECAY = 0.1


class Optimiser:
    """`pace` scales the learning rate. It is a tensor so that a recorded step follows it."""

    def __init__(self, module: nn.Module, rate: float) -> None:
        self._module = module
        self._weights = [weight for weight in module.parameters() if weight.requires_grad]
        self.pace = self._weights[0].new_zeros(())
        self._hidden = [weight for weight in self._weights if weight.ndim > 1 and weight[0].numel() >= 48]
        # torch's Muon takes matrices alone, so it is given each kernel as a matrix over the same memory.
        self._matrices = [_as_matrix(weight.detach()) for weight in self._hidden]
        rest = [weight for weight in self._weights if all(weight is not other for other in self._hidden)]
        self.parts: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(self._matrices, rate, _WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(
                rest, rate, (0.9, 0.98), weight_decay=0, fused=True, capturable=self.pace.is_cuda
            ),
        )

    def step(self, batch: Batch) -> Losses:
        self._module.zero_grad()
        losses = self._module(batch)
        torch.autograd.backward([loss for name, loss in losses.items() if not name.startswith("_")])
        with torch.no_grad():
            nn.utils.clip_grad_norm_(self._weights, 5.0)
            for matrix, weight in zip(self._matrices, self._hidden, strict=True):
                matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
            before, undone = [weight.clone() for weight in self._weights], 1 - self.pace
            for part in self.parts:
                part.step()
            for weight, old in zip(self._weights, before, strict=True):
                weight.lerp_(old, undone)
        return {name: loss.detach() for name, loss in losses.items()}

    def step_for(self, example: Batch) -> Callable[[Batch], Losses]:
        """The fastest form of `step`, for batches of this one's shape."""
        return _Replayed(self.step, example) if self.pace.is_cuda else self.step


class _Replayed:
    """A step recorded as a CUDA graph. Launched one by one, its kernels leave the GPU mostly idle."""

    def __init__(self, step: Callable[[Batch], Losses], batch: Batch) -> None:
        self._batch, self._graph = batch, torch.cuda.CUDAGraph()
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(2):  # compiling and tuning cannot be recorded
                step(batch)
        with torch.cuda.graph(self._graph, stream=stream):
            self._losses = step(batch)

    def __call__(self, batch: Batch) -> Losses:
        for name, array in batch.items():
            self._batch[name].copy_(array)
        self._graph.replay()
        return self._losses


def with_channels_last(module: _Module) -> _Module:
    """Lay the kernels of 2D convolutions out as `Optimiser` needs them, which is also the fastest way."""
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            layer.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return module


def half_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, torch.bfloat16)


def _as_matrix(weight: Tensor) -> Tensor:
    """A view [outputs, rest]. Kernels of 2D convolutions lie channels last."""
    return (weight.permute(0, 2, 3, 1) if weight.ndim == 4 else weight).view(len(weight), -1)
