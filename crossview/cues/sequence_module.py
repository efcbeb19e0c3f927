"""The part of method `learned` that looks along time."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.cues import sizes
from crossview.skeleton import JOINTS

_WIDTH = 256
_DILATIONS = (1, 2, 4, 8, 1, 2)  # 18 moments, 1.2 to 1.8 s, on each side
_ATTENDS_AFTER = (1, 3)
_ATTENTION_REACH = 30  # moments
_HEADS = (3 * JOINTS, JOINTS, JOINTS, 2 * JOINTS, 2, 4, 4, sizes.MOTION, 1)


class SequenceOutputs(NamedTuple):
    """Each is [N, T, ...]."""

    pose: Tensor  # [J, 3] metres
    log_error: Tensor  # [J] of the expected distance, in metres, from each joint to the truth
    visible: Tensor  # [J] logit that the joint is in the frame and behind nobody else
    keypoints: Tensor  # [J, 2] from -1 to 1 across the crop
    heading: Tensor  # [2] cosine and sine
    motion: Tensor
    appearance: Tensor
    velocity: Tensor  # [4] the torso's, and its turn: only training uses it, to teach what matters
    velocity_log_error: Tensor


class SequenceNetwork(nn.Module):
    """From each moment's measurements to pose, confidence, motion and appearance."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = _perceptron(
            sizes.FRAME_FEATURES + sizes.LOOK_FEATURES + sizes.JOINT_FEATURES + 1, 384, _WIDTH
        )
        self.blocks = nn.ModuleList()
        for index, dilation in enumerate(_DILATIONS):
            self.blocks.extend([_Convolution(dilation), *([_Attention()] if index in _ATTENDS_AFTER else [])])
        self.heads = nn.Sequential(nn.LayerNorm(_WIDTH), _perceptron(_WIDTH, 384, sum(_HEADS)))
        self.look = nn.Sequential(
            nn.Linear(sizes.PARTS * sizes.COLOUR, 256), nn.GELU(), _perceptron(256, 256, sizes.APPEARANCE)
        )

    def forward(self, features: Tensor, looks: Tensor, joints: Tensor, steps_s: Tensor) -> SequenceOutputs:
        """Takes `FrameEncoder`'s outputs, BlazePose's, and steps [N, T] that are 0 on padding."""
        steps_s = steps_s[..., None]
        real = (steps_s > 0).to(features.dtype)
        state = self.entry(torch.cat([features, looks, joints, (steps_s - 0.08) * 50], 2))
        for block in self.blocks:
            state = block(state, real)
        heads = self.heads(state).split(_HEADS, 2)
        pose, error, visible, points, heading, velocity, velocity_error, motion, shows = heads
        # Motion counts as far as the joints are in view and the body in view is the right person's.
        shows = shows.sigmoid()
        in_view = ((0.3 + 0.7 * visible.sigmoid().mean(2, keepdim=True)) * (0.3 + 0.7 * shows)).detach()
        # Appearance rests on colour alone: textures learned on rendered people mislead on real ones.
        colours = torch.unflatten(looks, 2, (sizes.PARTS, -1))[..., : sizes.COLOUR].flatten(2)
        return SequenceOutputs(
            pose.unflatten(2, (JOINTS, 3)) / 2,
            error - 2,
            visible,
            (features[..., sizes.FRAME_POINTS] + points / 4).unflatten(2, (JOINTS, 2)),
            heading,
            functional.normalize(motion, dim=2, eps=1e-4) * in_view * real,
            functional.normalize(self.look(colours), dim=2, eps=1e-4) * shows * real,
            velocity,
            velocity_error - 1,
        )


class _Convolution(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(_WIDTH)
        self.mix = _perceptron(3 * _WIDTH, 320, _WIDTH)

    def forward(self, state: Tensor, real: Tensor) -> Tensor:
        now, reach = self.norm(state) * real, self.dilation
        padded = functional.pad(now, (0, 0, reach, reach))
        mixed: Tensor = self.mix(torch.cat([padded[:, : -2 * reach], now, padded[:, 2 * reach :]], 2))
        return state + mixed


class _Attention(nn.Module):
    """Looks past an occlusion, to the moments that show who is being followed."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 * 128))
        self.out = nn.Linear(128, _WIDTH)

    def forward(self, state: Tensor, real: Tensor) -> Tensor:
        query, key, value = self.project(state).unflatten(2, (3, 4, 32)).permute(2, 0, 3, 1, 4).unbind(0)
        moments = torch.arange(state.shape[1], device=state.device)
        near = ((moments[:, None] - moments).abs() <= _ATTENTION_REACH).to(real.dtype)
        barred = (near * real.transpose(1, 2) - 1)[:, None] * 1e4
        weights = (query @ key.transpose(2, 3) * 32**-0.5 + barred).softmax(3)
        mixed: Tensor = self.out((weights @ value).transpose(1, 2).flatten(2))
        return state + mixed


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))
