"""The small network behind `looks.py`."""

from torch import Tensor, nn
from torch.nn import functional

_LAYERS = ((3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 48, 2), (48, 48, 1))  # channels in and out, and stride
_STRIPES, _FEATURES = 8, 32


class Looks(nn.Module):
    """Portraits [N, 64, 24, 3] in 0..255 to rows [N, 32] no longer than 1."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for before, after, stride in _LAYERS:
            self.body.extend(
                [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
            )
        self.head = nn.Linear(_STRIPES * _LAYERS[-1][1], _FEATURES + 1)

    def forward(self, portraits: Tensor) -> Tensor:
        # The root spreads out the dark tones, where most coats and suits lie.
        tones = (portraits.to(self.head.weight.dtype) / 64 + 0.03).sqrt() - 1
        outputs: Tensor = self.head(self.body(tones.permute(0, 3, 1, 2)).mean(3).flatten(1)).float()
        return functional.normalize(outputs[:, 1:]) * outputs[:, :1].sigmoid()
