"""One 3D pose from a person's tracks in several cameras, with no calibration.

Each view offers its own 3D pose, which is weakest along its line of sight, and the joints in its picture,
which say nothing of depth but are sharper. The fused pose and the cameras are fitted to these in turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.matching.signature import RATE_HZ
from crossview.multiview.cameras import Camera, shared_turn
from crossview.multiview.sequence import PoseSequence
from crossview.multiview.views import FAINT, View, smooth, turn, views_of, yaw_onto
from crossview.pose.normalise import bone_lengths, unit
from crossview.pose.sharpen import unswapped
from crossview.skeleton import JOINTS, MIRRORED, PARENTS
from crossview.track import Track

# The errors of a joint in full view and confidence: in the picture, and across and along the pose.
_PICTURE_M, _ACROSS_M, _DEPTH_M = 0.02, 0.045, 0.09
_POSE_DOUBT_M, _PICTURE_DOUBT_M = 0.08, 0.06  # a joint this far from the fused one counts half
_DISAGREES_M = 0.15  # a view this far from the fused pose, over the whole body, is dropped
_DISAGREEMENT_S = 0.2
_ROUNDS = 8


@dataclass(eq=False)
class _Fit:
    """What has been worked out so far about one view.

    Attributes:
        span: Its ticks among those of the fused pose.
        yaw: [T] that turns its pose into the fused one's frame.
        kept: [T] one, or zero where it is dropped.
        pose_weight: [T, J] how much its pose counts. `picture_weight` is the same for its picture.
    """

    view: View
    span: slice
    yaw: Floats
    camera: Camera
    kept: Floats
    pose_weight: Floats
    picture_weight: Floats


def fuse(tracks: Sequence[tuple[Track, float]]) -> PoseSequence:
    """Fuse one person's tracks, each with the scene time of its clip's first frame.

    The result is in scene time, and leaves out the times that no track saw. Time and memory are linear
    in the tracks' total length, however far apart they lie.
    """
    views = sorted((view for track in tracks for view in views_of(*track)), key=lambda view: view.first)
    if not views:
        return PoseSequence(np.zeros(0), np.zeros((0, JOINTS, 3)), np.zeros((0, JOINTS)), np.zeros(0, int))
    ticks = np.unique(np.concatenate([view.ticks for view in views]))
    fits, pose = _first_fits(views, ticks)
    for _ in range(_ROUNDS):
        _refit(fits, pose)
        pose = _solve(fits, pose)

    used, doubt = np.zeros(len(ticks), int), np.ones((len(ticks), JOINTS))
    for fit in fits:
        used[fit.span] += fit.kept > 0
        doubt[fit.span] *= 1 - fit.kept[:, None] * fit.view.confidence
    bearings = [fit.camera.bearing for fit in fits]
    weights = [fit.kept * fit.pose_weight.mean(1) for fit in fits]
    pose = turn(pose, -shared_turn(bearings, weights, [fit.span for fit in fits], len(ticks)))
    return PoseSequence(ticks / RATE_HZ, with_constant_bones(pose, 1 - doubt), 1 - doubt, used)


def _first_fits(views: list[View], ticks: Ints) -> tuple[list[_Fit], Floats]:
    """Lay each view on the weighted mean of those that began before it."""
    pose, total = np.zeros((len(ticks), JOINTS, 3)), np.zeros((len(ticks), JOINTS))
    fits = []
    for view in views:
        first = int(np.searchsorted(ticks, view.first))
        span, weight = slice(first, first + len(view.pose)), view.confidence
        yaw = yaw_onto(view, pose[span], total[span])
        total[span] += weight + FAINT
        pose[span] += ((weight + FAINT) / total[span])[..., None] * (turn(view.pose, yaw) - pose[span])
        fits.append(_Fit(view, span, yaw, Camera.level(yaw), np.ones_like(yaw), weight, weight))
    return fits, pose


def _refit(fits: list[_Fit], pose: Floats) -> None:
    """Turn each view and its camera to the fused pose, and weigh it by how well it then agrees."""
    disagreements, least = [], np.full(len(pose), np.inf)
    for fit in fits:
        view, fused = fit.view, pose[fit.span]
        # Where much of a body is hidden, even the joints that show are less sure than they seem.
        weight = view.confidence * view.confidence.mean(1, keepdims=True)
        fit.yaw = yaw_onto(view, fused, view.confidence)
        picture = unswapped(view.picture, fit.camera.project(fused)[0])
        fit.camera = fit.camera.refined(fused, picture, fit.picture_weight / _PICTURE_M**2, fit.yaw)
        fit.view, projected = replace(view, picture=picture), fit.camera.project(fused)[0]
        pose_miss = np.linalg.norm(turn(view.pose, fit.yaw) - fused, axis=-1)
        picture_miss = np.linalg.norm(picture - projected, axis=-1)
        fit.pose_weight = weight / (1 + (pose_miss / _POSE_DOUBT_M) ** 2)
        fit.picture_weight = weight / (1 + (picture_miss / _PICTURE_DOUBT_M) ** 2)
        disagreements.append(smooth(np.average(pose_miss, 1, weight + FAINT), _DISAGREEMENT_S))
        least[fit.span] = np.minimum(least[fit.span], disagreements[-1])
    for fit, disagreement in zip(fits, disagreements, strict=True):
        fit.kept = 1.0 * (disagreement <= np.maximum(least[fit.span], _DISAGREES_M))


def _solve(fits: list[_Fit], pose: Floats) -> Floats:
    """The pose [T, J, 3] that agrees best with every view, by one least-squares step from `pose`."""
    precision, pull = np.zeros((*pose.shape, 3)), np.zeros((*pose.shape, 1))
    for fit in fits:
        fused, kept = pose[fit.span], fit.kept[:, None]
        sight = np.stack([np.sin(fit.yaw), np.zeros_like(fit.yaw), np.cos(fit.yaw)], axis=-1)
        along = sight[:, None, :, None] * sight[:, None, None]
        shape = (np.eye(3) - along) / _ACROSS_M**2 + along / _DEPTH_M**2
        of_pose = (kept * fit.pose_weight + FAINT)[..., None, None] * shape
        projected, slope, _ = fit.camera.project(fused)
        of_picture = (kept * fit.picture_weight / _PICTURE_M**2)[..., None, None] * slope.swapaxes(-1, -2)
        precision[fit.span] += of_pose + of_picture @ slope
        pull[fit.span] += of_pose @ (turn(fit.view.pose, fit.yaw) - fused)[..., None]
        pull[fit.span] += of_picture @ (fit.view.picture - projected)[..., None]
    return pose + np.linalg.solve(precision, pull)[..., 0]


def with_constant_bones(pose: Floats, confidence: Floats) -> Floats:
    """Give each bone its mean length, the same on both sides, and aim it at where its joint was."""
    weight = np.minimum(confidence, confidence[:, np.maximum(PARENTS, 0)]) + FAINT
    length, total = (weight * bone_lengths(pose)).sum(0), weight.sum(0)
    lengths = (length + length[list(MIRRORED)]) / (total + total[list(MIRRORED)])
    placed = np.zeros_like(pose)
    for joint in range(1, JOINTS):
        parent = placed[:, PARENTS[joint]]
        placed[:, joint] = parent + lengths[joint] * unit(pose[:, joint] - pose[:, 0] - parent)
    return placed
