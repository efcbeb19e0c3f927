"""Layers that have OpenVINO run a convolution in 8 bits, by rounding its input and its weights."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Rounding(nn.Module):
    """Rounds to 256 levels a `step` apart. With a step of zero it does nothing."""

    def __init__(self, step: float = 0.0, *, signed: bool = False) -> None:
        super().__init__()
        self.levels = (-128, 127) if signed else (0, 255)
        self.step = step

    def measure(self, _: Any, values: Tensor) -> None:
        """A forward hook that sets the step so that these values just fit."""
        self.step = float(values.abs().max()) / self.levels[1]

    def forward(self, values: Tensor) -> Tensor:
        return (
            torch.fake_quantize_per_tensor_affine(values, self.step, 0, *self.levels) if self.step else values
        )


class Convolution(nn.Conv2d):
    """An ordinary convolution, until `round_weights` is called."""

    steps: Tensor | None = None

    def round_weights(self, most: int = 127) -> None:
        """Use the whole numbers up to `most` either side of zero, with a step for each output channel."""
        self.steps = self.weight.detach().abs().amax((1, 2, 3)).clamp(min=1e-8) / most

    def forward(self, input: Tensor) -> Tensor:
        weight: Tensor = self.weight
        if self.steps is not None:
            zeros = torch.zeros(self.out_channels, dtype=torch.int32)
            weight = torch.fake_quantize_per_channel_affine(weight, self.steps, zeros, 0, -127, 127)
        return functional.conv2d(input, weight, self.bias, self.stride, self.padding)
