"""Tracks on one clock, and how their cameras are turned against each other."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats, Ints
from crossview.matching.signature import LONGEST_BRIDGE_S, RATE_HZ
from crossview.pose.normalise import turn
from crossview.track import Track
from crossview.vectors import rows_at

_TURN_SMOOTHING_S = 0.4  # a line of sight swings only as fast as someone walks
_SIZE_SMOOTHING_S = 0.4
FAINT = 1e-9
"""A weight that counts only where there is no other."""


@dataclass(frozen=True, eq=False)
class View:
    """A stretch of a track with no gap, at T ticks of the scene's clock.

    Attributes:
        first: The first tick: scene time in units of 1 / `RATE_HZ`.
        pose: [T, J, 3] with Y up and Z along the floor towards the camera.
        picture: [T, J, 2] the joints in the image, in about metres, with Y up.
        picture_errors: [T, J] how far those are expected to be from the truth.
        confidence: [T, J].
    """

    first: int
    pose: Floats
    picture: Floats
    picture_errors: Floats
    confidence: Floats

    @property
    def ticks(self) -> Ints:
        return self.first + np.arange(len(self.pose))

    @property
    def wholeness(self) -> Floats:
        """[T, 1] in 0..1. Where much of a body is hidden, even the joints that show are less sure."""
        return np.asarray(self.confidence.mean(1, keepdims=True))


def smooth(values: Floats, spread_s: float) -> Floats:
    """A Gaussian mean over time of values [T, ...] at ticks."""
    return np.asarray(gaussian_filter1d(values, spread_s * RATE_HZ, axis=0, mode="reflect"))


def views_of(track: Track, start_s: float) -> list[View]:
    """A track's stretches. `start_s` is the scene time of its clip's first frame."""
    seen = np.flatnonzero(track.confidence.any(1))
    if not len(seen):
        return []
    views = []
    for moments in np.split(seen, np.flatnonzero(np.diff(track.times_s[seen]) > LONGEST_BRIDGE_S) + 1):
        at = (start_s + track.times_s[moments]) * RATE_HZ
        ticks = np.arange(round(at[0]), round(at[-1]) + 1)
        place = np.interp(ticks, at, np.arange(len(at)))
        part = track[moments]
        weight = (
            part.confidence.astype(float)[..., None] + FAINT
        )  # a missing joint must not pull on a seen one
        pose, keypoints = (
            rows_at(weight * points, place) / rows_at(weight, place)
            for points in (turn(part.pose, part.heading), part.keypoints)
        )
        confidence, errors = rows_at(part.confidence, place), rows_at(part.keypoint_errors, place)
        views.append(View(int(ticks[0]), pose, *_in_metres(keypoints, errors, pose, confidence), confidence))
    return views


def yaw_onto(view: View, target: Floats, weight: Floats) -> Floats:
    """The slowly changing yaw [T] that lays a view on a pose [T, J, 3] whose joints have a weight [T, J].

    Where that pose has no weight, the yaw is carried over from where it has.
    """
    own, other = (pose[..., 2] + 1j * pose[..., 0] for pose in (view.pose, target))
    agreement = (np.minimum(view.confidence, weight) * other * own.conj()).sum(1)
    known = np.flatnonzero(agreement)
    if not len(known):
        return np.zeros(len(own))
    yaw = np.unwrap(np.angle(smooth(agreement, _TURN_SMOOTHING_S)[known]))
    return np.asarray(np.interp(np.arange(len(own)), known, yaw))


def _in_metres(keypoints: Floats, errors: Floats, pose: Floats, confidence: Floats) -> tuple[Floats, Floats]:
    """Joints [T, J, 2] in pixels, centred, turned Y up and spread as far as a pose's, and their errors."""
    weight = (confidence + FAINT)[..., None]
    picture, front = (
        points - np.average(points, 1, np.broadcast_to(weight, points.shape), keepdims=True)
        for points in (keypoints * [1, -1], pose[..., :2])
    )
    pixels, metres = (smooth((weight * each**2).sum((1, 2)), _SIZE_SMOOTHING_S) for each in (picture, front))
    scale = np.sqrt(metres / (pixels + FAINT))[:, None]
    return picture * scale[..., None], errors * scale
