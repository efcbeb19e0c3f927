"""The layers that the networks on crops are built from."""

from torch import Tensor, nn
from torch.nn import functional

from crossview.models.rounding_module import Convolution


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(conv(width, width), conv(width, width)[:2])

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(maps + self.branch(maps))


def conv(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    convolution = Convolution(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def double(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0)
