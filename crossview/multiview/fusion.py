"""One 3D pose from a person's tracks in several cameras, with no calibration."""

from collections.abc import Sequence

import numpy as np

from crossview.arrays import Floats
from crossview.multiview.sequence import PoseSequence
from crossview.multiview.views import RATE_HZ, View, smooth, steadied, turn, views_of, yaw_onto
from crossview.pose.normalise import bone_lengths, unit
from crossview.skeleton import JOINTS, MIRRORED, PARENTS
from crossview.track import Track

_DEPTH_WEIGHT = 0.25  # of what a view says along its line of sight, against what it says across it
_ROUNDS = 4
_JOINT_DOUBT_M = 0.1  # a joint this far from the others' counts half
_DISAGREES_M = 0.15  # a view this far from the others, over the whole body, is dropped
_DISAGREEMENT_S = 0.2
_FAINT = 1e-9


def fuse(tracks: Sequence[tuple[Track, float]]) -> PoseSequence:
    """Fuse one person's tracks, each with the scene time of its clip's first frame.

    The result is in scene time, and leaves out the times that no track saw. Time and memory are linear
    in the tracks' total length, however far apart they lie.
    """
    views = sorted((view for track in tracks for view in views_of(*track)), key=lambda view: view.first)
    if not views:
        return PoseSequence(np.zeros(0), np.zeros((0, JOINTS, 3)), np.zeros((0, JOINTS)), np.zeros(0, int))
    ticks = np.unique(np.concatenate([view.ticks for view in views]))
    firsts = np.searchsorted(ticks, [view.first for view in views])
    spans = [slice(first, first + len(view.pose)) for first, view in zip(firsts, views, strict=True)]

    yaws = _first_yaws(views, spans, len(ticks))
    trust = [np.ones_like(view.confidence) for view in views]
    for _ in range(_ROUNDS):
        pose, confidence = _blend(views, spans, yaws, trust, len(ticks))
        yaws = [yaw_onto(view, pose[span], confidence[span]) for view, span in zip(views, spans, strict=True)]
        trust = _trust(views, spans, yaws, pose)
    pose, confidence = _blend(views, spans, yaws, trust, len(ticks))

    used = np.zeros(len(ticks), int)
    for span, each in zip(spans, trust, strict=True):
        used[span] += each.any(1)
    weights = [(view.confidence * each).mean(1) for view, each in zip(views, trust, strict=True)]
    pose = turn(pose, -steadied(yaws, weights, spans, len(ticks)))
    return PoseSequence(ticks / RATE_HZ, _with_constant_bones(pose, confidence), confidence, used)


def _first_yaws(views: list[View], spans: list[slice], count: int) -> list[Floats]:
    """Lay each view on those that began before it."""
    pose, weight = np.zeros((count, JOINTS, 3)), np.zeros((count, JOINTS))
    yaws = []
    for view, span in zip(views, spans, strict=True):
        yaws.append(yaw_onto(view, pose[span], weight[span]))
        weight[span] += view.confidence
        share = view.confidence / (weight[span] + _FAINT)
        pose[span] += share[..., None] * (turn(view.pose, yaws[-1]) - pose[span])
    return yaws


def _blend(
    views: list[View], spans: list[slice], yaws: list[Floats], trust: list[Floats], count: int
) -> tuple[Floats, Floats]:
    """The least-squares pose [count, J, 3], and its confidence. Each view is weakest in its own depth."""
    precision, pull = np.zeros((count, JOINTS, 3, 3)), np.zeros((count, JOINTS, 3, 1))
    doubt = np.ones((count, JOINTS))
    for view, span, yaw, each in zip(views, spans, yaws, trust, strict=True):
        sight = np.stack([np.sin(yaw), np.zeros_like(yaw), np.cos(yaw)], axis=-1)
        shape = np.eye(3) - (1 - _DEPTH_WEIGHT) * sight[:, :, None] * sight[:, None]
        own = (each * view.confidence**2 + _FAINT)[..., None, None] * shape[:, None]
        precision[span] += own
        pull[span] += own @ turn(view.pose, yaw)[..., None]
        doubt[span] *= 1 - each * view.confidence
    return np.linalg.solve(precision, pull)[..., 0], 1 - doubt


def _trust(views: list[View], spans: list[slice], yaws: list[Floats], pose: Floats) -> list[Floats]:
    """For each view, [T, J] in 0..1: how far it agrees with the fused pose. Zero where it is dropped."""
    misses, overall, nearest = [], [], np.full(len(pose), np.inf)
    for view, span, yaw in zip(views, spans, yaws, strict=True):
        misses.append(np.linalg.norm(turn(view.pose, yaw) - pose[span], axis=-1))
        mean = (view.confidence * misses[-1]).sum(1) / (view.confidence.sum(1) + _FAINT)
        overall.append(smooth(mean, _DISAGREEMENT_S))
        nearest[span] = np.minimum(nearest[span], overall[-1])
    return [
        (mean <= np.maximum(nearest[span], _DISAGREES_M))[:, None] / (1 + (miss / _JOINT_DOUBT_M) ** 2)
        for miss, mean, span in zip(misses, overall, spans, strict=True)
    ]


def _with_constant_bones(pose: Floats, confidence: Floats) -> Floats:
    """Give each bone its mean length, the same on both sides, and aim it at where its joint was."""
    weight = np.minimum(confidence, confidence[:, np.maximum(PARENTS, 0)]) + _FAINT
    length, total = (weight * bone_lengths(pose)).sum(0), weight.sum(0)
    lengths = (length + length[list(MIRRORED)]) / (total + total[list(MIRRORED)])
    placed = np.zeros_like(pose)
    for joint in range(1, JOINTS):
        parent = placed[:, PARENTS[joint]]
        placed[:, joint] = parent + lengths[joint] * unit(pose[:, joint] - pose[:, 0] - parent)
    return placed
