"""Fresh variations of stored shots, since training sees each of them dozens of times."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.skeleton import JOINTS, MIRRORED
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH
from lab.train.pool import Batch


class Augment(nn.Module):
    """Mirrors, shifts and stretches each shot with its truth, and gives it another camera's colour."""

    mirrored: Tensor
    half_crop: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mirrored", torch.tensor(MIRRORED))
        self.register_buffer("half_crop", torch.tensor([CROP_WIDTH / 2, CROP_HEIGHT / 2]))

    def forward(self, batch: Batch) -> Batch:
        shots, device = len(batch["times_s"]), self.half_crop.device

        def noise(*shape: int) -> Tensor:
            return torch.randn(shots, *shape, device=device)

        # Both shots of one movement are mirrored, or neither.
        sign = torch.where(noise()[::2] > 0, 1.0, -1.0).repeat_interleave(2)
        one, warps = torch.ones_like(sign), noise(1) > -0.4  # a third keep their sharpness
        # A point p of the new crop, from -1 to 1, shows p * scale + shift of the old one.
        scale = torch.exp(warps * 0.04 * (noise(1) + noise(2) - 0.5)) * torch.stack([sign, one], 1)
        shift = warps * noise(2) * 1.5 / self.half_crop

        def swap(joints: Tensor) -> Tensor:
            return torch.where(sign[:, None, None, None] < 0, joints[:, :, self.mirrored], joints).float()

        def move(points: Tensor) -> Tensor:
            return (points - shift[:, None, None]) / scale[:, None, None]

        reflect = torch.stack([sign, one, one, sign], 1)[:, None]
        per_joint, rest = batch["joints"].float().tensor_split([6 * JOINTS], 2)
        points, world, visibility = swap(torch.unflatten(per_joint, 2, (JOINTS, 6))).tensor_split([2, 5], 3)
        per_joint = torch.cat([2 * move(points / 2), world * reflect[..., None, :3], visibility], 3)
        images = _warp(batch["images"], scale, shift, "bilinear") / 255
        grey = images.mean(4, keepdim=True)
        images = (grey + (images - grey) * torch.exp(0.12 * noise(1, 1, 1, 1))).clamp(min=1e-4)
        gains = torch.exp(0.1 * noise(1, 1, 1, 1) + 0.025 * noise(1, 1, 1, 3))
        return batch | {
            "images": (255 * gains * images ** torch.exp(0.08 * noise(1, 1, 1, 1)))
            .round()
            .clamp(max=255)
            .byte(),
            "flow": _warp(batch["flow"], scale, shift, "bilinear") / scale[:, None, None, None],
            "parts": _warp(batch["parts"][..., None], scale, shift, "nearest")[..., 0].byte(),
            "keypoints": (move(swap(batch["keypoints"]) / self.half_crop - 1) + 1) * self.half_crop,
            "joints": torch.cat([per_joint.flatten(2), rest], 2) * rest[..., -1:],
            "pose": swap(batch["pose"]) * reflect[..., None, :3],
            "heading": batch["heading"] * sign[:, None],
            "velocity": batch["velocity"] * reflect,
        }


def _warp(pictures: Tensor, scale: Tensor, shift: Tensor, mode: str) -> Tensor:
    """Resample [shots, T, H, W, C], with one scale and shift [shots, 2] for each shot."""
    shots, frames, height, width, channels = pictures.shape
    planes = pictures.permute(0, 1, 4, 2, 3).flatten(1, 2).float()
    theta = torch.cat([torch.diag_embed(scale), shift[..., None]], 2)
    grid = functional.affine_grid(theta, [shots, 1, height, width], align_corners=False)
    warped = functional.grid_sample(planes, grid, mode, "border", align_corners=False)
    return torch.unflatten(warped, 1, (frames, channels)).permute(0, 1, 3, 4, 2)
