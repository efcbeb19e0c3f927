"""One 3D pose from a person's tracks in several cameras, with no calibration.

Each view offers its own 3D pose, which is weakest along its line of sight, and the joints in its picture,
which say nothing of depth but are sharper. The fused pose and the cameras are fitted to these in turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.matching.signature import RATE_HZ
from crossview.multiview.cameras import Camera, Projection, shared_turn
from crossview.multiview.sequence import PoseSequence
from crossview.multiview.solving import Beliefs, best_move
from crossview.multiview.views import FAINT, View, smooth, views_of, yaw_onto
from crossview.pose.normalise import bone_lengths, bones, turn
from crossview.pose.sides import unswapped
from crossview.skeleton import JOINTS, MIDWAY, MIRRORED, PARENTS
from crossview.track import Track
from crossview.vectors import directions, lengths

# The errors of a joint in a view's pose, at full confidence: across, up, and along the line of sight.
_POSE_ERRORS_M: Floats = np.array([0.08, 0.08, 0.12])
_BONE_WEIGHT = 2  # a pose's errors add up along a limb, so its bones are surer than its joints
_LEAST_ERROR_M = 0.01  # of a joint in a picture: the camera's model is no better
_STRETCH_M = 0.01  # how far a bone may be from its usual length, while the pose is being fitted
_STRIDE_M = 0.15  # how far a joint readily moves in one round
_POSE_DOUBT_M = 0.08  # a joint of a pose this far from the fused one counts half
_PICTURE_DOUBT = 2.5  # and one in a picture does at this many of its own errors
_DISAGREES_M = 0.15  # a view this far from the fused pose, over the whole body, is dropped
_DISAGREES_RATIO = 1.5  # if also this much farther than the nearest: an unusual pose is missed by every view
_DISAGREEMENT_S = 0.2
_ROUNDS = 12


@dataclass(eq=False)
class _Fit:
    """What has been worked out so far about one view.

    Attributes:
        span: Its ticks among those of the fused pose.
        yaw: [T] that turns its pose into the fused one's frame.
        kept: [T] one, or zero where it is dropped.
        pose_weight: [T, J] how much its pose counts, from 0 to 1.
        picture_weight: [T, J] one over the variance of each joint in its picture.
        projection: The fused pose as its camera shows it.
    """

    view: View
    span: slice
    yaw: Floats
    camera: Camera
    kept: Floats
    pose_weight: Floats
    picture_weight: Floats
    projection: Projection = field(init=False)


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
    used, doubt = np.zeros(len(ticks), int), np.ones((len(ticks), JOINTS))
    for _ in range(_ROUNDS):
        _refit(fits, pose)
        used[:], doubt[:] = 0, 1
        for fit in fits:
            used[fit.span] += fit.kept > 0
            doubt[fit.span] *= 1 - fit.kept[:, None] * fit.view.confidence
        pose = _solve(fits, pose, _usual_lengths(pose, 1 - doubt))

    bearings = [fit.camera.bearing for fit in fits]
    weights = [fit.kept * fit.pose_weight.mean(1) for fit in fits]
    drift = shared_turn(bearings, weights, [fit.span for fit in fits], len(ticks))
    pose = _size(fits, pose) * turn(pose, -drift)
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
        camera, kept = Camera.level(yaw), np.ones_like(yaw)
        fits.append(_Fit(view, span, yaw, camera, kept, weight, _picture_weight(view, 0.0)))
    return fits, pose


def _refit(fits: list[_Fit], pose: Floats) -> None:
    """Turn each view and its camera to the fused pose, and weigh it by how well it then agrees."""
    disagreements, least = [], np.full(len(pose), np.inf)
    for fit in fits:
        view, fused = fit.view, pose[fit.span]
        fit.yaw, projection = yaw_onto(view, fused, view.confidence), fit.camera.project(fused)
        fit.view = view = replace(view, picture=unswapped(view.picture, projection.points))
        fit.camera = fit.camera.refined(projection, view.picture, fit.picture_weight, fit.yaw)
        fit.projection = fit.camera.project(fused)
        fit.picture_weight = _picture_weight(view, lengths(view.picture - fit.projection.points))
        weight, pose_miss = view.confidence * view.wholeness, lengths(turn(view.pose, fit.yaw) - fused)
        fit.pose_weight = weight / (1 + (pose_miss / _POSE_DOUBT_M) ** 2)
        disagreements.append(smooth(np.average(pose_miss, 1, weight + FAINT), _DISAGREEMENT_S))
        least[fit.span] = np.minimum(least[fit.span], disagreements[-1])
    for fit, disagreement in zip(fits, disagreements, strict=True):
        fit.kept = 1.0 * (disagreement <= np.maximum(_DISAGREES_RATIO * least[fit.span], _DISAGREES_M))


def _picture_weight(view: View, miss_m: Floats | float) -> Floats:
    variance = view.picture_errors**2 + _LEAST_ERROR_M**2 + (miss_m / _PICTURE_DOUBT) ** 2
    return np.asarray((view.confidence > 0) * view.wholeness / variance)


def _solve(fits: list[_Fit], pose: Floats, lengths_m: Floats) -> Floats:
    """The pose [T, J, 3] that suits every view and these bones [J], by a least-squares step from `pose`."""
    of_joints, of_bones = Beliefs.none(len(pose)), Beliefs.none(len(pose))
    for fit in fits:
        kept, (projected, slope, _) = fit.kept[:, None], fit.projection
        of_joints.add(fit.span, kept * fit.picture_weight, slope, fit.view.picture - projected)
        # Its rows are the view's own axes, each divided by the error along it.
        axes = turn(np.tile(np.eye(3), (len(kept), 1, 1)), fit.yaw) / _POSE_ERRORS_M[:, None]
        miss = (turn(fit.view.pose, fit.yaw) - pose[fit.span]) @ axes.mT
        weight = kept * fit.pose_weight + FAINT
        of_joints.add(fit.span, weight, axes[:, None], miss)
        of_bones.add(fit.span, _BONE_WEIGHT * weight, axes[:, None], bones(miss))
    short, along = (lengths_m - bone_lengths(pose))[..., None], directions(bones(pose))[:, :, None]
    of_bones.add(slice(None), np.full(pose.shape[:2], _STRETCH_M**-2), along, short)
    # Without this, a joint that no view sees is flung sideways by the least pull along its bones.
    of_joints.add(slice(None), np.full(pose.shape[:2], _STRIDE_M**-2), np.eye(3), np.zeros(3))
    pose = pose + best_move(of_joints, of_bones)
    for middle, sides in MIDWAY.items():
        pose[:, middle] = pose[:, [middle, *sides]].mean(1)
    return pose


def _size(fits: list[_Fit], pose: Floats) -> float:
    """What to scale the pose by, to that of the views that were kept. Pictures say nothing of size."""
    agreement = spread = FAINT
    for fit in fits:
        weighted = (fit.kept[:, None] * fit.pose_weight)[..., None] * pose[fit.span]
        agreement += float(np.vdot(weighted, turn(fit.view.pose, fit.yaw)))
        spread += float(np.vdot(weighted, pose[fit.span]))
    return agreement / spread


def _usual_lengths(pose: Floats, confidence: Floats) -> Floats:
    """[J] each bone's mean length, the same on both sides."""
    weight = np.minimum(confidence, confidence[:, np.maximum(PARENTS, 0)]) + FAINT
    length, total = (weight * bone_lengths(pose)).sum(0), weight.sum(0)
    return np.asarray((length + length[list(MIRRORED)]) / (total + total[list(MIRRORED)]))


def with_constant_bones(pose: Floats, confidence: Floats) -> Floats:
    """Give each bone its usual length, and aim it at where its joint was."""
    lengths_m = _usual_lengths(pose, confidence)
    placed = np.zeros_like(pose)
    for joint in range(1, JOINTS):
        parent = placed[:, PARENTS[joint]]
        placed[:, joint] = parent + lengths_m[joint] * directions(pose[:, joint] - pose[:, 0] - parent)
    return placed
