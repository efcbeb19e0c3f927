"""The part of method `learned` that mixes the guesses at each joint's place into one."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.cues.guesses import GUESSES, SIGNS
from crossview.skeleton import JOINTS, MIRRORED, PARENTS

_WIDTH = 64
_DILATIONS = (1, 2, 1)


class JointMixer(nn.Module):
    """Every joint passes through the same layers, so that few weights and little video are needed."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = nn.Linear(3 * GUESSES + SIGNS, _WIDTH)
        self.which_joint = nn.Parameter(0.1 * torch.randn(JOINTS, _WIDTH))
        self.blocks = nn.ModuleList(map(_Neighbours, _DILATIONS))
        self.heads = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, GUESSES + 3))

    def forward(self, others: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
        """From batches of `Guesses`, each joint's shift [N, T, J, 2] and the log of its expected error."""
        reach = others.square().sum(4, keepdim=True).add(0.25).sqrt()
        squashed = torch.cat([others / reach.sqrt() / 2, reach.log() / 2], 4)
        state = self.entry(torch.cat([squashed.flatten(3), signs], 3)) + self.which_joint
        for block in self.blocks:
            state = block(state, signs[..., -1:])
        votes, nudge, log_error = self.heads(state).split([GUESSES, 2, 1], 3)
        return (votes.softmax(3)[..., None] * others).sum(3) + nudge / 2, log_error[..., 0]


class _Neighbours(nn.Module):
    """A joint hears from itself before and after, its other side, its parent, and the whole body."""

    kin: Tensor

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(_WIDTH)
        self.near, self.body = nn.Linear(5 * _WIDTH, 2 * _WIDTH), nn.Linear(JOINTS * 8, 2 * _WIDTH)
        self.out = nn.Linear(2 * _WIDTH, _WIDTH)
        self.register_buffer("kin", torch.tensor([MIRRORED, PARENTS]).clamp(min=0), persistent=False)

    def forward(self, state: Tensor, real: Tensor) -> Tensor:
        now, reach = self.norm(state) * real, self.dilation
        padded = functional.pad(now, (0, 0, 0, 0, reach, reach))
        kin = [now.index_select(2, joints) for joints in self.kin.unbind()]
        near = self.near(torch.cat([padded[:, : -2 * reach], now, padded[:, 2 * reach :], *kin], 3))
        mixed: Tensor = self.out(functional.relu(near + self.body(now[..., :8].flatten(2))[:, :, None]))
        return state + mixed
