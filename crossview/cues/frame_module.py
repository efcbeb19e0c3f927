"""The part of method `learned` that looks at one crop and its flow."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.cues.sizes import PARTS, SUMMARY, TEXTURE
from crossview.skeleton import JOINTS


class FrameOutputs(NamedTuple):
    features: Tensor  # [N, FRAME_FEATURES] for pose and motion
    looks: Tensor  # [N, LOOK_FEATURES] for appearance: PARTS rows, flattened
    part_logits: Tensor  # [N, PARTS, 32 * 16]
    joint_logits: Tensor  # [N, J, 32 * 16]


class FrameEncoder(nn.Module):
    """Finds the person's parts and joints in a crop, and pools flow and colour over each.

    Pooled measurements look alike in rendered and real video, far more than a convolution's features do.
    """

    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_conv(3, 24, 2), _conv(24, 48, 2))
        self.quarter = nn.Sequential(_conv(48 + 4, 48), _Residual(48))
        self.eighth = nn.Sequential(_conv(48, 112, 2), _Residual(112))
        self.sixteenth = nn.Sequential(_conv(112, 192, 2), _Residual(192), _Residual(192))
        self.summary = nn.Sequential(_conv(192, 128, 2), nn.Flatten(), nn.Linear(128 * 8, SUMMARY))
        self.up_to_eighth, self.fine_eighth = _conv(192, 112, size=1), _conv(112, 80)
        self.up_to_quarter, self.fine_quarter = _conv(80, 48, size=1), _conv(48, 48)
        self.maps = nn.Conv2d(48, PARTS + JOINTS + TEXTURE, 1)
        across, down = ((torch.arange(count) + 0.5) * 2 / count - 1 for count in (FLOW_WIDTH, FLOW_HEIGHT))
        self.register_buffer("cells", torch.cartesian_prod(down, across).flip(1), persistent=False)

    def forward(self, images: Tensor, flow: Tensor) -> tuple[Tensor, Tensor]:
        """Features and looks of crops, uint8 [N, 128, 64, 3], with their flow [N, 32, 16, 2]."""
        return self.encode(images, flow)[:2]

    def encode(self, images: Tensor, flow: Tensor) -> FrameOutputs:
        # Logarithms turn exposure into an offset, and open up the dark clothes that most people wear.
        light = torch.log(images.permute(0, 3, 1, 2).to(self.cells.dtype) / 255 + 0.05)
        flow = flow.permute(0, 3, 1, 2).to(self.cells.dtype)
        flow = flow - flow[:, :, 8:16, 6:10].mean((2, 3), keepdim=True)  # against the torso, not the window
        early = self.stem(light - light.mean((2, 3), keepdim=True))
        quarter = self.quarter(torch.cat([early, (flow / 6).tanh().to(early), flow.tanh().to(early)], 1))
        eighth = self.eighth(quarter)
        sixteenth = self.sixteenth(eighth)
        fine = self.fine_eighth(eighth + _double(self.up_to_eighth(sixteenth)))
        fine = self.fine_quarter(quarter + _double(self.up_to_quarter(fine)))
        part_logits, joint_logits, texture = self.maps(fine).flatten(2).split([PARTS, JOINTS, TEXTURE], 1)

        parts, joints = part_logits.softmax(1).square(), joint_logits.softmax(2)
        area = parts.sum(2, keepdim=True)
        parts, size = parts / (area + 0.5), (area / 64 + 0.01).log() / 2
        flow = flow.flatten(2).transpose(1, 2)
        colour = functional.avg_pool2d(light[:, :, 1:, 1:], 2, 4).flatten(2).transpose(1, 2) + 1.2
        mean = parts @ colour
        spread = (parts @ colour.square() - mean.square()).clamp(min=1e-3).sqrt()
        looks = torch.cat([mean, spread, size, parts @ texture.transpose(1, 2)], 2)
        of_joints = [joints @ self.cells, joints.amax(2) * 3, (joints @ flow / 6).tanh() * 2]
        of_parts = [size, (parts @ flow / 4).tanh() * 4]
        features = torch.cat(
            [rows.flatten(1) for rows in (*of_joints, *of_parts, self.summary(sixteenth))], 1
        )
        return FrameOutputs(features, looks.flatten(1), part_logits, joint_logits)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_conv(width, width), _conv(width, width)[:2])

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(maps + self.branch(maps))


def _conv(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _double(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0)
