"""What the networks are trained to do. Shots come in fours; see `episodes`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.cues.frame_module import FrameOutputs
from crossview.cues.sequence_module import SequenceOutputs
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH
from lab.train.pool import Batch

_GRID_HZ, _GRID_MOMENTS, _GRID_START_S = 15, 57, 0.15
_SPANS = ((6, 3), (18, 3), (42, 3))  # moments compared at once, and between one span and the next
_TRIPLET_MARGIN = 0.3


def frame_losses(outputs: FrameOutputs, batch: Batch) -> dict[str, Tensor]:
    parts, keypoints = (
        batch["parts"].flatten(0, 1).flatten(1).long(),
        batch["keypoints"].flatten(0, 1).float(),
    )
    cells = keypoints * (FLOW_WIDTH / CROP_WIDTH) - 0.5
    across, down = (
        torch.exp(-((torch.arange(count, device=cells.device) - cells[..., axis, None]) ** 2) / 0.8)
        for axis, count in enumerate((FLOW_WIDTH, FLOW_HEIGHT))
    )
    bumps = (down[..., None] * across[..., None, :]).flatten(2) / 2.5  # sums to 1, less outside the crop
    shown = ((parts > 1).sum(1) / 40).clamp(max=1)[:, None]
    return {
        "parts": 2 * functional.cross_entropy(outputs.part_logits.float(), parts),
        "joints": -0.4 * (shown * (bumps * outputs.joint_logits.float().log_softmax(2)).sum(2)).mean(),
    }


def body_losses(outputs: SequenceOutputs, batch: Batch, real: Tensor) -> dict[str, Tensor]:
    """Pose and velocity by Laplace likelihood, so that the error that a network expects is its true one."""

    def mean(values: Tensor) -> Tensor:
        return (values.reshape(*real.shape, -1).mean(2) * real).sum() / real.sum()

    def laplace(error: Tensor, log_scale: Tensor) -> Tensor:
        return mean((error + 0.005) * torch.exp(-log_scale) + log_scale)

    error = (outputs.pose - batch["pose"]).square().sum(3).add(1e-6).sqrt()
    # The pelvis is the origin and so has no error of its own: it is as sure as the average joint.
    error = torch.cat([error[..., 1:].mean(2, keepdim=True).detach(), error[..., 1:]], 2)
    keypoints = batch["keypoints"].float()
    points = torch.stack([keypoints[..., 0] * 2 / CROP_WIDTH, keypoints[..., 1] * 2 / CROP_HEIGHT], 3) - 1
    missed = (outputs.keypoints - points.clamp(-3, 3)).abs()
    heading = torch.stack([batch["heading"].cos(), batch["heading"].sin()], 2)
    body = functional.max_pool2d((batch["parts"] > 1).flatten(0, 1)[:, None].float(), 3, 1, 1)
    visible = functional.grid_sample(body, points.flatten(0, 1)[:, None], "nearest", align_corners=False)
    misjudged = functional.binary_cross_entropy_with_logits(
        outputs.visible, visible.view_as(outputs.visible), reduction="none"
    )
    return {
        "visible": mean(misjudged),
        "pose": 2 * laplace(error, outputs.log_error) + mean(outputs.pose[:, :, 0].abs()),
        "velocity": laplace((outputs.velocity - batch["velocity"]).abs(), outputs.velocity_log_error),
        "keypoints": mean(3 * missed + 0.7 * (missed + 0.02).log()),  # the logarithm asks for precision
        "heading": 2 * mean((outputs.heading - heading).abs()),
        "_error_mm": 1000 * mean(error[..., 1:]).detach(),
    }


class Contrast(nn.Module):
    """Picks each shot's partner from the batch by the score that `crossview.matching` will use."""

    def __init__(self) -> None:
        super().__init__()
        self.log_gains = nn.Parameter(torch.tensor([2.5, 2.5]))

    def forward(self, motion: Tensor, appearance: Tensor, times_s: Tensor) -> dict[str, Tensor]:
        motion_gain, appearance_gain = self.log_gains.exp().clamp(max=30)
        losses = {}
        grid = on_grid(motion, times_s)
        weights = grid.square().sum(2).add(1e-8).sqrt()
        for length, stride in _SPANS:
            # Spans of the same movement at other times are rivals too: only the instant tells them apart.
            one, other = _partners(grid.unfold(1, length, stride).flatten(2), 1)
            weight, other_weight = _partners(weights.unfold(1, length, stride), 1)
            evidence = weight @ other_weight.T
            scores = motion_gain * (one @ other.T - 0.5 * evidence) / (evidence + 0.1 * _GRID_HZ)
            losses[f"motion_{length}"] = 0.4 * _choose_partner(scores)
        for name, span in (("appearance", slice(None)), ("appearance_brief", slice(8, 16))):
            one, other = _partners(functional.normalize(appearance[:, None, span].sum(2), dim=2, eps=1e-3), 0)
            losses[name] = 0.5 * _choose_partner(appearance_gain * one @ other.T)
        # Left alone, every weight drifts to 1. With a budget, they go to the moments that tell the most.
        losses["budget"] = sum(5 * (rows.norm(dim=2).mean() - 0.6).square() for rows in (motion, appearance))
        return losses


def triplet_losses(motion: Tensor, appearance: Tensor, times_s: Tensor) -> dict[str, Tensor]:
    """The hinge loss of method `paper`'s cues, over every triplet of the batch that breaks the margin."""
    vectors = {
        "paper_motion": (on_grid(motion, times_s).unfold(1, 14, 14)[:, :3].flatten(2), 1),
        "paper_appearance": (appearance.sum(1, keepdim=True), 0),
    }
    losses = {}
    for name, (rows, axis) in vectors.items():
        one, other = _partners(functional.normalize(rows, dim=2, eps=1e-3), axis)
        likeness = one @ other.T
        rivals = 1 - torch.eye(len(one), device=one.device)
        breaches = (likeness - likeness.diagonal()[:, None] + _TRIPLET_MARGIN).relu() * rivals
        losses[name] = 3 * breaches.sum() / (breaches > 0).sum().clamp(min=1)
    return losses


def on_grid(rows: Tensor, times_s: Tensor) -> Tensor:
    """Rows [N, T, C] at even times [N, T], interpolated to one grid for all, and 0 beyond their ends."""
    grid_s = _GRID_START_S + torch.arange(_GRID_MOMENTS, device=rows.device) / _GRID_HZ
    step_s = (times_s[:, 1] - times_s[:, 0])[:, None, None]
    return (1 - (grid_s[:, None] - times_s[:, None]).abs() / step_s).relu() @ rows


def _partners(rows: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Split [shots, spans, C] into two [N, C] whose rows share a person (axis 0) or a movement (axis 1)."""
    one, other = rows.unflatten(0, (-1, 2, 2)).unbind(1 + axis)
    return one.flatten(0, 2), other.flatten(0, 2)


def _choose_partner(scores: Tensor) -> Tensor:
    return -(scores.log_softmax(0).diagonal().mean() + scores.log_softmax(1).diagonal().mean()) / 2
