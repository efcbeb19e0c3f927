"""ResNet-50 for inference: batch norms folded into the convolutions, and 8-bit arithmetic on request."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from crossview.models.rounding_module import Convolution, Rounding

_BLOCKS = (3, 4, 6, 3)
# A range is a multiple of the largest value that a synthetic picture reaches. Such a picture has
# stronger edges than a real one, and weaker responses in the late layers, which look for objects.
_EARLY_ROUNDINGS, _EARLY_RANGE, _LATE_RANGE = 32, 0.6, 1.5


class ResNet(nn.Sequential):
    """Images [N, 3, H, W] to features [N, 2048, H / 32, W / 32], from weights with torchvision's names."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        blocks = [
            _Bottleneck(weights, f"layer{stage}.{block}", stride=2 if block == 0 and stage > 1 else 1)
            for stage, count in enumerate(_BLOCKS, 1)
            for block in range(count)
        ]
        stem = _folded(weights, "conv1", "bn1", stride=2)
        super().__init__(Rounding(signed=True), stem, nn.ReLU(), Rounding(), nn.MaxPool2d(3, 2, 1), *blocks)

    @torch.no_grad()
    def quantise(self, images: Tensor) -> None:
        """Mark every convolution for OpenVINO to run in 8 bits, over the ranges that these images reach."""
        roundings = [layer for layer in self.modules() if isinstance(layer, Rounding)]
        hooks = [layer.register_forward_hook(Rounding.measure) for layer in roundings]
        self(images)
        for hook in hooks:
            hook.remove()
        for depth, rounding in enumerate(roundings[1:], 1):
            rounding.step *= _EARLY_RANGE if depth < _EARLY_ROUNDINGS else _LATE_RANGE
        for depth, layer in enumerate(layer for layer in self.modules() if isinstance(layer, Convolution)):
            # Pixels fill their whole range, and a CPU without VNNI would overflow on them with 8-bit weights.
            layer.round_weights(127 if depth else 63)


class _Bottleneck(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str, stride: int) -> None:
        super().__init__()
        narrow, spatial, wide = (
            _folded(weights, f"{name}.conv{n}", f"{name}.bn{n}", stride if n == 2 else 1) for n in (1, 2, 3)
        )
        self.residual = nn.Sequential(narrow, nn.ReLU(), Rounding(), spatial, nn.ReLU(), Rounding(), wide)
        self.shortcut = nn.Sequential()
        if name.endswith(".0"):
            self.shortcut.append(_folded(weights, f"{name}.downsample.0", f"{name}.downsample.1", stride))
            self.shortcut.append(Rounding(signed=True))
        self.finish = nn.Sequential(nn.ReLU(), Rounding())

    def forward(self, features: Tensor) -> Any:
        return self.finish(self.residual(features) + self.shortcut(features))


def _folded(weights: Mapping[str, Tensor], convolution: str, norm: str, stride: int) -> Convolution:
    weight = weights[f"{convolution}.weight"]
    scale = weights[f"{norm}.weight"] * (weights[f"{norm}.running_var"] + 1e-5).rsqrt()
    channels_out, channels_in, kernel, _ = weight.shape
    layer = Convolution(channels_in, channels_out, kernel, stride, kernel // 2, device="meta")
    layer.weight = nn.Parameter(weight * scale[:, None, None, None])
    layer.bias = nn.Parameter(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale)
    return layer
