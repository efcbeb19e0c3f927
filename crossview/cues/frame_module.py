"""The part of method `learned` that looks at one crop and its flow."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.cues.layers_module import Residual, conv, double
from crossview.cues.sizes import PARTS, SUMMARY, TEXTURE
from crossview.skeleton import JOINTS


class Maps(NamedTuple):
    """What the convolutions make of N crops. Each is [N, channels, height, width], unless it says."""

    light: Tensor
    flow: Tensor
    quarter: tuple[Tensor, ...]  # from the first layers to the last, at a quarter of the crop's size
    eighth: tuple[Tensor, ...]
    sixteenth: Tensor
    part_logits: Tensor  # [N, PARTS, 32 * 16]
    joint_logits: Tensor  # [N, J, 32 * 16]
    texture: Tensor  # [N, TEXTURE, 32 * 16]


def cell_centres() -> Tensor:
    """[32 * 16, 2] the place of each cell of a map, from -1 to 1 across and down the crop."""
    across, down = ((torch.arange(count) + 0.5) * 2 / count - 1 for count in (FLOW_WIDTH, FLOW_HEIGHT))
    return torch.cartesian_prod(down, across).flip(1)


class FrameEncoder(nn.Module):
    """Finds the person's parts and joints in a crop, and pools flow and colour over each.

    Pooled measurements look alike in rendered and real video, far more than a convolution's features do.
    """

    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv(3, 24, 2), conv(24, 48, 2))
        self.quarter = nn.Sequential(conv(48 + 4, 48), Residual(48))
        self.eighth = nn.Sequential(conv(48, 112, 2), Residual(112))
        self.sixteenth = nn.Sequential(conv(112, 192, 2), Residual(192), Residual(192))
        self.summary = nn.Sequential(conv(192, 128, 2), nn.Flatten(), nn.Linear(128 * 8, SUMMARY))
        self.up_to_eighth, self.fine_eighth = conv(192, 112, size=1), conv(112, 80)
        self.up_to_quarter, self.fine_quarter = conv(80, 48, size=1), conv(48, 48)
        self.maps = nn.Conv2d(48, PARTS + JOINTS + TEXTURE, 1)
        self.register_buffer("cells", cell_centres(), persistent=False)

    def forward(self, images: Tensor, flow: Tensor) -> Maps:
        """The maps of crops, uint8 [N, 128, 64, 3], with their flow [N, 32, 16, 2]."""
        # Logarithms turn exposure into an offset, and open up the dark clothes that most people wear.
        light = torch.log(images.permute(0, 3, 1, 2).to(self.cells.dtype) / 255 + 0.05)
        flow = flow.permute(0, 3, 1, 2).to(self.cells.dtype)
        flow = flow - flow[:, :, 8:16, 6:10].mean((2, 3), keepdim=True)  # against the torso, not the window
        early = self.stem(light - light.mean((2, 3), keepdim=True))
        quarter = self.quarter(torch.cat([early, (flow / 6).tanh().to(early), flow.tanh().to(early)], 1))
        eighth = self.eighth(quarter)
        sixteenth = self.sixteenth(eighth)
        coarse = self.fine_eighth(eighth + double(self.up_to_eighth(sixteenth)))
        fine = self.fine_quarter(quarter + double(self.up_to_quarter(coarse)))
        outputs = self.maps(fine).flatten(2).split([PARTS, JOINTS, TEXTURE], 1)
        return Maps(light, flow, (early, quarter, fine), (eighth, coarse), sixteenth, *outputs)

    def measure(self, maps: Maps) -> tuple[Tensor, Tensor]:
        """Features [N, FRAME_FEATURES] for pose and motion, and looks [N, LOOK_FEATURES]: a row a part."""
        parts, joints = maps.part_logits.softmax(1).square(), maps.joint_logits.softmax(2)
        area = parts.sum(2, keepdim=True)
        parts, size = parts / (area + 0.5), (area / 64 + 0.01).log() / 2
        flow = maps.flow.flatten(2).transpose(1, 2)
        colour = functional.avg_pool2d(maps.light[:, :, 1:, 1:], 2, 4).flatten(2).transpose(1, 2) + 1.2
        mean = parts @ colour
        spread = (parts @ colour.square() - mean.square()).clamp(min=1e-3).sqrt()
        looks = torch.cat([mean, spread, size, parts @ maps.texture.transpose(1, 2)], 2)
        of_joints = [joints @ self.cells, joints.amax(2) * 3, (joints @ flow / 6).tanh() * 2]
        of_parts = [size, (parts @ flow / 4).tanh() * 4]
        features = [rows.flatten(1) for rows in (*of_joints, *of_parts, self.summary(maps.sixteenth))]
        return torch.cat(features, 1), looks.flatten(1)
