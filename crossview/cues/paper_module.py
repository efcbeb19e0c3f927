"""The two trained cues of method `paper`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.cues.colour_texture import COLOUR_TEXTURE_SIZE
from crossview.cues.sizes import APPEARANCE, MOTION


class PaperNetworks(nn.Module):
    """A triplet network on optical flow, and an LSTM that aggregates colour and LBP histograms."""

    def __init__(self) -> None:
        super().__init__()
        self.flow_frame = nn.Sequential(
            *(nn.Conv2d(2, 16, 3, 2, 1), nn.ReLU(), nn.Conv2d(16, 48, 3, 2, 1), nn.ReLU()),
            *(nn.Conv2d(48, 64, 3, 2, 1), nn.ReLU(), nn.Flatten(), nn.Linear(64 * 8, 128), nn.LayerNorm(128)),
        )
        self.flow_time = nn.Sequential(
            *(nn.Conv1d(128, 128, 5, padding=2), nn.ReLU()),
            *(nn.Conv1d(128, 128, 5, padding=4, dilation=2), nn.ReLU(), nn.Conv1d(128, MOTION, 1)),
        )
        self.aggregate = nn.LSTM(COLOUR_TEXTURE_SIZE, 128, batch_first=True)
        self.look = nn.Linear(128, APPEARANCE)

    def forward(self, flow: Tensor, histograms: Tensor, steps_s: Tensor) -> tuple[Tensor, Tensor]:
        """Unit rows of motion and appearance [N, T, ...]. Steps [N, T] are 0 on padding."""
        real = (steps_s > 0).to(flow.dtype)[..., None]
        speed = (
            (flow / (steps_s.clamp(min=0.05) * 40)[..., None, None, None]).flatten(0, 1).permute(0, 3, 1, 2)
        )
        speed = speed - speed[:, :, 8:16, 6:10].mean((2, 3), keepdim=True)
        frames = self.flow_frame(torch.tanh(speed) * 3).reshape(-1, flow.shape[1], 128) * real
        motion = self.flow_time(frames.transpose(1, 2)).transpose(1, 2)
        appearance = self.look(self.aggregate((histograms - 0.25) * 3)[0])
        motion, appearance = (
            functional.normalize(rows, dim=2, eps=1e-4) * real for rows in (motion, appearance)
        )
        return motion, appearance
