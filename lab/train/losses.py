"""What the networks are trained to do. Shots come in fours; see `episodes`."""

import torch
from torch import Tensor
from torch.nn import functional

from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.cues.frame_module import Maps
from crossview.cues.joints_module import FoundJoints
from crossview.cues.sequence_module import SequenceOutputs
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH
from lab.train.optimiser import Batch

_GRID_HZ, _GRID_MOMENTS, _GRID_START_S = 15, 69, 0.4
_SPANS, _SPAN_STRIDE = (6, 18, 39), 3  # moments compared at once, and from one span to the next
_MOTION_GAIN, _APPEARANCE_GAIN = 30, 14
_TRIPLET_MARGIN = 0.3


def frame_losses(maps: Maps, batch: Batch) -> dict[str, Tensor]:
    parts = batch["parts"].flatten(0, 1).flatten(1).long()
    bumps = _bumps(_in_cells(batch))
    return {
        "parts": 2 * functional.cross_entropy(maps.part_logits.float(), parts),
        "joints": 0.4 * (_shown(batch) * _surprise(maps.joint_logits, bumps)).mean(),
    }


def finder_losses(found: FoundJoints, batch: Batch) -> dict[str, Tensor]:
    """A joint beyond the crop belongs to the nearest cell, whose offset must reach it."""
    truth, shown = _in_cells(batch), _shown(batch)
    last = torch.stack([truth.new_full((), (cells - 1) / 2) for cells in (FLOW_WIDTH, FLOW_HEIGHT)])
    bumps, reachable = _bumps(truth.clamp(-last, last)), truth.clamp(-last - 10, last + 10)
    error = (found.cells + found.offsets - reachable).square().sum(2).add(1e-3).sqrt()
    return {
        "cells": 0.5 * (shown * _surprise(found.logits, bumps / bumps.sum(2, keepdim=True))).mean(),
        "places": 2 * (shown * (4 * error + 1).log()).mean(),  # the logarithm asks for precision
        "errors": 0.3 * _laplace(error.detach() + 0.08, found.log_error).mean(),
        "_median_px": 4 * error.detach().median(),
    }


def mixer_losses(shift: Tensor, log_error: Tensor, needed: Tensor) -> dict[str, Tensor]:
    error = (shift - needed).square().sum(3).add(0.02).sqrt()
    return {
        "places": 2 * (error + 2).log().mean(),
        "errors": 0.5 * _laplace(error.detach().clamp(max=60), log_error).mean(),
        "_median_px": error.detach().median(),
    }


def body_losses(outputs: SequenceOutputs, batch: Batch, real: Tensor) -> dict[str, Tensor]:
    """Pose and velocity by Laplace likelihood, so that the error that a network expects is its true one."""

    def mean(values: Tensor) -> Tensor:
        return (values.reshape(*real.shape, -1).mean(2) * real).sum() / real.sum()

    def laplace(error: Tensor, log_scale: Tensor) -> Tensor:
        return mean(_laplace(error + 0.005, log_scale))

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


def contrast_losses(motion: Tensor, appearance: Tensor, times_s: Tensor) -> dict[str, Tensor]:
    """Pick each shot's partner from the batch, by the score that `crossview.matching` will use."""
    losses = {}
    for length in _SPANS:
        spans = _Spans(motion, times_s, length)
        scores = _MOTION_GAIN * (spans.products - 0.5 * spans.evidence) / (spans.evidence + 0.1 * _GRID_HZ)
        missed = _missed(scores.masked_fill(~spans.rivals, -1e4))
        losses[f"motion_{length}"] = 0.6 * (missed * spans.shared).sum() / spans.shared.sum().clamp(min=1)
    glimpse = (
        appearance * ((times_s - times_s[:, 16:17] - torch.rand_like(times_s[:, :1])).abs() < 0.4)[..., None]
    )
    for name, rows in (("appearance", appearance), ("appearance_brief", glimpse)):
        one, other = _partners(functional.normalize(rows.sum(1, keepdim=True), dim=2, eps=1e-3), 0)
        losses[name] = 0.5 * _missed(_APPEARANCE_GAIN * one @ other.T).mean()
    # Only relative weights matter to that loss, so this sets their scale.
    losses["budget"] = 5 * (appearance.norm(dim=2).mean() - 0.55).square()
    return losses


def triplet_losses(motion: Tensor, appearance: Tensor, times_s: Tensor) -> dict[str, Tensor]:
    """The hinge loss of method `paper`'s cues, over every triplet of the batch that breaks the margin."""

    def hinge(likeness: Tensor, counted: Tensor | float) -> Tensor:
        others = 1 - torch.eye(len(likeness), device=likeness.device)
        breaches = (likeness - likeness.diagonal()[:, None] + _TRIPLET_MARGIN).relu() * others * counted
        return 3 * breaches.sum() / (breaches > 0).sum().clamp(min=1)

    spans = _Spans(motion, times_s, _SPANS[1])
    one, other = _partners(functional.normalize(appearance.sum(1, keepdim=True), dim=2, eps=1e-3), 0)
    return {
        "paper_motion": hinge(spans.products / (spans.evidence + 1), spans.rivals * spans.shared[:, None]),
        "paper_appearance": hinge(one @ other.T, 1.0),
    }


class _Spans:
    """Every span of the first shots of each movement against every span of the second: [S, S].

    The diagonal holds the same movement at the same time. Rivals are at nearly that time, the same movement
    included. Were they at any time, a network could win by counting the moments since its clip began.
    """

    def __init__(self, motion: Tensor, times_s: Tensor, length: int) -> None:
        grid = on_grid(motion, times_s)
        weights = grid.square().sum(2).add(1e-8).sqrt().unfold(1, length, _SPAN_STRIDE)
        one, other = _partners(grid.unfold(1, length, _SPAN_STRIDE).flatten(2), 1)
        weight, other_weight = _partners(weights, 1)
        self.products, self.evidence = one @ other.T, weight @ other_weight.T
        self.shared = (weight * other_weight > 1e-3).float().mean(1) > 0.6  # [S] whether both were filming
        place = torch.arange(len(one), device=one.device) % weights.shape[1]
        self.rivals = (place[:, None] - place).abs() <= 2


def on_grid(rows: Tensor, times_s: Tensor) -> Tensor:
    """Rows [N, T, C] at even times [N, T], interpolated to one grid for all, and 0 beyond their ends."""
    grid_s = _GRID_START_S + torch.arange(_GRID_MOMENTS, device=rows.device) / _GRID_HZ
    step_s = (times_s[:, 1] - times_s[:, 0])[:, None, None]
    return (1 - (grid_s[:, None] - times_s[:, None]).abs() / step_s).relu() @ rows


def _laplace(error: Tensor, log_scale: Tensor) -> Tensor:
    """Least when the scale is the mean of the errors."""
    return error * torch.exp(-log_scale) + log_scale


def _in_cells(batch: Batch) -> Tensor:
    """The true joints [N, J, 2], in cells of a map from its middle."""
    across, down = (batch["keypoints"].flatten(0, 1).float() * (FLOW_WIDTH / CROP_WIDTH)).unbind(2)
    return torch.stack([across - FLOW_WIDTH / 2, down - FLOW_HEIGHT / 2], 2)


def _bumps(cells: Tensor) -> Tensor:
    """A map [N, J, 32 * 16] around each such place. It sums to 1, or less outside the crop."""
    across, down = (
        torch.exp(
            -((torch.arange(count, device=cells.device) - (count - 1) / 2 - place[..., None]) ** 2) / 0.8
        )
        for place, count in zip(cells.unbind(2), (FLOW_WIDTH, FLOW_HEIGHT), strict=True)
    )
    return (down[..., None] * across[..., None, :]).flatten(2) / 2.5


def _surprise(logits: Tensor, bumps: Tensor) -> Tensor:
    return -(bumps * logits.float().log_softmax(2)).sum(2)


def _shown(batch: Batch) -> Tensor:
    """[N, 1] from 0, where none of the person shows, to 1."""
    return ((batch["parts"].flatten(0, 1) > 1).sum((1, 2)) / 40).clamp(max=1)[:, None]


def _partners(rows: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Split [shots, spans, C] into two [N, C] whose rows share a person (axis 0) or a movement (axis 1)."""
    one, other = torch.unflatten(rows, 0, (-1, 2, 2)).unbind(1 + axis)
    return one.flatten(0, 2), other.flatten(0, 2)


def _missed(scores: Tensor) -> Tensor:
    """[N] the cross-entropy of choosing the diagonal, both ways round."""
    return -(scores.log_softmax(0).diagonal() + scores.log_softmax(1).diagonal()) / 2
