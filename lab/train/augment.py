"""Fresh variations of stored shots, since training sees each of them dozens of times."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.skeleton import JOINTS, MIRRORED
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH
from lab.render.mesh import Part
from lab.train.optimiser import Batch

_SOMEONE_ELSE = int(Part.SOMEONE_ELSE)  # torch.compile cannot compare a tensor with an enum


class Augment(nn.Module):
    """Mirrors, shifts and stretches each shot with its truth, hides some, and changes light and colour.

    `hidden_every` counts shots. It should be odd if they come in episodes, so that each kind has its turn.
    """

    mirrored: Tensor
    half_crop: Tensor

    def __init__(self, hidden_every: int) -> None:
        super().__init__()
        self._hidden_every = hidden_every
        self.register_buffer("mirrored", torch.tensor(MIRRORED))
        self.register_buffer("half_crop", torch.tensor([CROP_WIDTH / 2, CROP_HEIGHT / 2]))

    def forward(self, batch: Batch) -> Batch:
        batch = _hidden(self._moved(batch), self._hidden_every)
        return batch | {"images": _relit(batch["images"]), "parts": batch["parts"].byte()}

    def _moved(self, batch: Batch) -> Batch:
        noise = _noise(batch["times_s"])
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
        return batch | {
            "images": _warp(batch["images"], scale, shift, "bilinear"),
            "flow": _warp(batch["flow"], scale, shift, "bilinear") / scale[:, None, None, None],
            "parts": _warp(batch["parts"][..., None], scale, shift, "nearest")[..., 0],
            "keypoints": (move(swap(batch["keypoints"]) / self.half_crop - 1) + 1) * self.half_crop,
            "joints": torch.cat([per_joint.flatten(2), rest], 2) * rest[..., -1:],
            "pose": swap(batch["pose"]) * reflect[..., None, :3],
            "heading": batch["heading"] * sign[:, None],
            "velocity": batch["velocity"] * reflect,
        }


def _hidden(batch: Batch, every: int) -> Batch:
    """Slide the person of another episode, enlarged, across one shot in `every`."""
    some = {name: batch[name][::every] for name in ("images", "flow", "parts")}
    shots, frames = some["parts"].shape[:2]
    noise = _noise(some["parts"])
    scale = torch.exp(-0.08 - 0.35 * noise(1, 1).abs()).expand(shots, frames, 2)
    pace = 0.09 * noise(1)  # half-widths a moment
    across = 0.7 * noise(1) + pace * (
        torch.arange(frames, device=pace.device) - frames * (0.5 + 0.25 * noise(1))
    )
    down = (scale[..., 0] - 1) * (1 + 0.3 * noise(1))  # heads stay about level, so the nearer feet are lower
    shift = torch.stack([across * scale[..., 0], down], 2)

    def slid(pictures: Tensor) -> Tensor:
        each = pictures.roll(1, 0).flatten(0, 1)[:, None]
        return _warp(each, scale.flatten(0, 1), shift.flatten(0, 1), "bilinear").view_as(pictures)

    # The outermost cells stay clear, since a warp repeats them without end.
    body = functional.pad((some["parts"][..., 1:-1, 1:-1] > _SOMEONE_ELSE).float(), (1, 1, 1, 1))
    cover = slid(body[..., None])
    sharp = functional.interpolate(cover[..., 0], (CROP_HEIGHT, CROP_WIDTH), mode="bilinear")[..., None]
    slide = torch.stack([pace * CROP_WIDTH / 2, 0 * pace], 2)[:, :, None, None]
    changed = {
        "images": some["images"].lerp(slid(some["images"]), (5 * sharp - 2).clamp(0, 1)),
        "flow": some["flow"].lerp(slid(some["flow"]) / scale[:, :, None, None] + slide, cover),
        "parts": some["parts"].masked_fill(cover[..., 0] > 0.5, _SOMEONE_ELSE),
        "joints": 0 * batch["joints"][::every],  # BlazePose saw the shot unhidden
    }
    return batch | {name: batch[name].slice_scatter(rows, step=every) for name, rows in changed.items()}


def _relit(images: Tensor) -> Tensor:
    """Grey levels [shots, T, H, W, 3] in other dyes, under patchy light, through another sensor: uint8."""
    noise, (_, frames, *size, _) = _noise(images), images.shape
    images = images / 255
    # A quarter of the episodes change their dyes, alike in all four shots.
    dyed = (noise(1, 1, 1, 1)[::4] > 0.67).repeat_interleave(4, 0)
    images = torch.where(dyed, images.flip(4), images)
    grey = images.mean(4, keepdim=True)
    images = (grey + (images - grey) * torch.exp(0.12 * noise(1, 1, 1, 1))).clamp(min=1e-4)
    patches = functional.interpolate(noise(1, 4, 10, 5), (frames, 10, 5), mode="trilinear")[:, 0]
    light = functional.interpolate(patches * 0.25 * noise(1, 1, 1).relu(), size, mode="bilinear")[..., None]
    gains = torch.exp(light + 0.1 * noise(1, 1, 1, 1) + 0.025 * noise(1, 1, 1, 3))
    images = 255 * gains * images ** torch.exp(0.1 * noise(1, 1, 1, 1))
    grain = (
        2 * noise(1, 1, 1, 1).relu() * noise(frames, *size, 1) * (images > 1)
    )  # beyond the frame stays black
    return (images + grain).round().clamp(0, 255).byte()


def _noise(like: Tensor) -> Callable[..., Tensor]:
    """A source of standard normal values of any shape, for each row of `like`."""
    return lambda *shape: torch.randn(len(like), *shape, device=like.device)


def _warp(pictures: Tensor, scale: Tensor, shift: Tensor, mode: str) -> Tensor:
    """Resample [shots, T, H, W, C], with one scale and shift [shots, 2] for each shot."""
    shots, frames, height, width, channels = pictures.shape
    planes = pictures.permute(0, 1, 4, 2, 3).flatten(1, 2).float()
    theta = torch.cat([torch.diag_embed(scale), shift[..., None]], 2)
    grid = functional.affine_grid(theta, [shots, 1, height, width], align_corners=False)
    warped = functional.grid_sample(planes, grid, mode, "border", align_corners=False)
    return torch.unflatten(warped, 1, (frames, channels)).permute(0, 1, 3, 4, 2)
