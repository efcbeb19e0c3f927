"""The part of method `learned` that places each joint exactly. Matching does not depend on it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.cues.frame_module import Maps, cell_centres
from crossview.cues.layers_module import Residual, conv, double
from crossview.skeleton import JOINTS


class FoundJoints(NamedTuple):
    """In cells of the map, four crop pixels each, from the middle of the crop.

    A place is given as two terms, since 16 bits would round their sum to half a pixel.
    """

    cells: Tensor  # [N, J, 2] the cell that holds the joint
    offsets: Tensor  # [N, J, 2] from there, which may lead out of the crop
    log_error: Tensor  # [N, J] of the expected distance to the truth
    logits: Tensor  # [N, J, 32 * 16]


class JointFinder(nn.Module):
    """A ladder beside `FrameEncoder`: it reads that network's maps at every size, and corrects its joints."""

    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.from_quarter = conv(3 * 48, 48, size=1)
        self.from_eighth = conv(112 + 80, 96, size=1)
        self.from_sixteenth = conv(192, 128, size=1)
        self.down = conv(96, 128, 2)
        self.sixteenth = nn.Sequential(Residual(128), Residual(128), conv(128, 96, size=1))
        self.eighth = nn.Sequential(Residual(96), conv(96, 48, size=1))
        self.quarter = Residual(48)
        self.maps = nn.Conv2d(48, 4 * JOINTS, 1)
        for weight in self.maps.parameters():
            nn.init.zeros_(weight)
        self.doubt = nn.Parameter(torch.full((JOINTS,), 0.3))
        centres = cell_centres() * torch.tensor([FLOW_WIDTH / 2, FLOW_HEIGHT / 2])
        self.register_buffer("cells", centres, persistent=False)

    def forward(self, maps: Maps) -> FoundJoints:
        eighth = self.from_eighth(torch.cat(maps.eighth, 1))
        sixteenth = self.sixteenth(self.from_sixteenth(maps.sixteenth) + self.down(eighth))
        eighth = self.eighth(eighth + double(sixteenth))
        quarter = self.quarter(self.from_quarter(torch.cat(maps.quarter, 1)) + double(eighth))
        outputs = self.maps(quarter).flatten(2).to(self.cells.dtype).contiguous()
        correction, across, down, scale = outputs.split(JOINTS, 1)
        logits = maps.joint_logits + correction
        peak = (2 * logits).softmax(2)  # sharpened, or a second guess would pull the first aside
        cells = self.cells[logits.argmax(2)]
        ways = [self.cells[:, axis] - cells[..., axis, None] for axis in range(2)]
        offsets = [(peak * (way + shift)).sum(2) for way, shift in zip(ways, (across, down), strict=True)]
        spread = (logits.detach().softmax(2) * (ways[0].square() + ways[1].square())).sum(2)
        log_error = (peak.detach() * scale).sum(2) + self.doubt * (spread + 0.1).log()
        return FoundJoints(cells, torch.stack(offsets, 2), log_error, logits)
