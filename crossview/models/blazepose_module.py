"""BlazePose as a torch module. Google's landmarks and axes stop here."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.models.blazepose import HEATMAP_SIZE, MARGIN, SQUARE
from crossview.models.tflite_module import TfliteModule
from crossview.skeleton import Joint

INPUT_SIZE = 256
_LANDMARKS = 39
_MIDWAY = {Joint.PELVIS: (23, 24), Joint.NECK: (11, 12), Joint.HEAD: (7, 8)}
_DIRECT = {
    Joint.LEFT_SHOULDER: 11,
    Joint.LEFT_ELBOW: 13,
    Joint.LEFT_WRIST: 15,
    Joint.RIGHT_SHOULDER: 12,
    Joint.RIGHT_ELBOW: 14,
    Joint.RIGHT_WRIST: 16,
    Joint.LEFT_HIP: 23,
    Joint.LEFT_KNEE: 25,
    Joint.LEFT_ANKLE: 27,
    Joint.LEFT_TOE: 31,
    Joint.RIGHT_HIP: 24,
    Joint.RIGHT_KNEE: 26,
    Joint.RIGHT_ANKLE: 28,
    Joint.RIGHT_TOE: 32,
}
_SIDES = 2 * len(_MIDWAY)


class BlazePose(nn.Module):
    """Crops, uint8 [N, 128, 64, 3], to joints in the order of `Joint`.

    Returns:
        keypoints: [N, J, 2] in crop pixels, from the top left corner's edge.
        world: [N, J, 3] metres from the pelvis, along the camera's axes: X right, Y down, Z away.
        visibility: [N, J] in 0..1.
        score: [N] in 0..1, that a person is there.
        heatmaps: [N, J, 64, 64] in 0..1, if asked for; see `blazepose.heatmap_to_crop`.
    """

    rows: Tensor
    columns: Tensor
    order: Tensor
    centre: Tensor
    cells: Tensor

    def __init__(self, path: Path, heatmaps: bool) -> None:
        super().__init__()
        outputs = ["Identity", "Identity_4", "Identity_1"] + ["Identity_3"] * heatmaps
        self.network = TfliteModule(path, outputs)
        # Padding and scaling as two matrix products, which OpenVINO runs no slower than interpolation.
        self.register_buffer("rows", _enlarging(MARGIN[1]).T.contiguous())
        self.register_buffer("columns", _enlarging(MARGIN[0]))
        sides = [landmark for pair in _MIDWAY.values() for landmark in pair]
        self.register_buffer("order", torch.tensor([*sides, *_DIRECT.values()]))
        self.register_buffer("centre", SQUARE / 2 - torch.tensor(MARGIN))
        line = (2 * torch.arange(HEATMAP_SIZE) + 1) / HEATMAP_SIZE - 1
        self.register_buffer("cells", torch.stack(torch.meshgrid(line, line, indexing="xy"), dim=-1))
        # Positions counted from the centre are smaller, so 16 bits round them less.
        head = next(
            layer
            for layer in self.network.modules()
            if isinstance(layer, nn.Conv2d) and layer.out_channels == _LANDMARKS * 5
        )
        head.get_parameter("bias").data.view(_LANDMARKS, 5)[:, :2] -= INPUT_SIZE / 2

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        planes = crops.permute(0, 3, 1, 2).to(self.rows.dtype) / 255
        landmarks, world, score, *logits = self.network(self.rows @ planes @ self.columns)
        landmarks = landmarks.reshape(-1, _LANDMARKS, 5).index_select(1, self.order).float()
        world = world.reshape(-1, _LANDMARKS, 3).index_select(1, self.order).float()
        return (
            _joints(landmarks[..., :2]) * (SQUARE / INPUT_SIZE) + self.centre,
            _joints(world),
            _joints(landmarks[..., 3].sigmoid()),
            score.reshape(-1),
            *(self._heatmaps(found, landmarks[:, :_SIDES, :2]) for found in logits),
        )

    def _heatmaps(self, logits: Tensor, sides: Tensor) -> Tensor:
        """A midway joint has no map of its own, so the maps of its two sides slide to where it is."""
        # Channels last is how the logits lie in memory, and turning all 39 maps round is slow.
        used = logits.permute(0, 2, 3, 1).flatten(1, 2).index_select(2, self.order)
        maps = used.sigmoid().transpose(1, 2).reshape(-1, len(self.order), HEATMAP_SIZE, HEATMAP_SIZE)
        pairs = sides.reshape(-1, 2, 2)
        shifts = (pairs - pairs.mean(1, keepdim=True)).reshape(-1, 1, 1, 2) * (2 / INPUT_SIZE)
        of_sides = maps[:, :_SIDES].reshape(-1, 1, HEATMAP_SIZE, HEATMAP_SIZE)
        slid = functional.grid_sample(of_sides, (self.cells + shifts).to(maps.dtype), align_corners=False)
        return _joints(torch.cat([slid.reshape(-1, _SIDES, HEATMAP_SIZE, HEATMAP_SIZE), maps[:, _SIDES:]], 1))


def _joints(values: Tensor) -> Tensor:
    """[N, 20, ...] in the order of the landmarks used, to [N, J, ...]."""
    return torch.cat([(values[:, 0:_SIDES:2] + values[:, 1:_SIDES:2]) / 2, values[:, _SIDES:]], dim=1)


def _enlarging(margin: int) -> Tensor:
    """The matrix that pads a line of pixels with black at both ends and scales it to the network's input."""
    scaled = functional.interpolate(torch.eye(SQUARE)[None], INPUT_SIZE, mode="linear")[0]
    return scaled[margin:-margin]
