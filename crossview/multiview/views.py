"""Tracks on one clock, and how their cameras are turned against each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats, Ints
from crossview.track import Track

RATE_HZ = 15
_LONGEST_BRIDGE_S = 0.25  # moments further apart have a gap between them
_TURN_SMOOTHING_S = 0.4  # a line of sight swings only as fast as someone walks
_FAINT = 1e-6


@dataclass(frozen=True, eq=False)
class View:
    """A stretch of a track with no gap, at T ticks of the scene's clock.

    Attributes:
        first: The first tick: scene time in units of 1 / `RATE_HZ`.
        pose: [T, J, 3] with Y up and Z along the floor towards the camera.
        confidence: [T, J].
    """

    first: int
    pose: Floats
    confidence: Floats

    @property
    def ticks(self) -> Ints:
        return self.first + np.arange(len(self.pose))


def turn(pose: Floats, yaw: Floats) -> Floats:
    """Points [T, N, 3] turned about Y by angles [T], from Z towards X."""
    cos, sin = np.cos(yaw)[:, None], np.sin(yaw)[:, None]
    x, y, z = np.moveaxis(pose, -1, 0)
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)


def smooth(values: Floats, spread_s: float) -> Floats:
    """A Gaussian mean over time of values [T, ...] at ticks."""
    return np.asarray(gaussian_filter1d(values, spread_s * RATE_HZ, axis=0, mode="reflect"))


def views_of(track: Track, start_s: float) -> list[View]:
    """A track's stretches. `start_s` is the scene time of its clip's first frame."""
    seen = np.flatnonzero(track.confidence.any(1))
    if not len(seen):
        return []
    views = []
    for moments in np.split(seen, np.flatnonzero(np.diff(track.times_s[seen]) > _LONGEST_BRIDGE_S) + 1):
        at = (start_s + track.times_s[moments]) * RATE_HZ
        ticks = np.arange(round(at[0]), round(at[-1]) + 1)
        place = np.interp(ticks, at, np.arange(len(at)))
        confidence = track.confidence[moments].astype(float)
        weight = confidence[..., None] + _FAINT  # a missing joint must not pull on a seen one
        pose = _between(weight * turn(track.pose[moments], track.heading[moments]), place)
        views.append(View(int(ticks[0]), pose / _between(weight, place), _between(confidence, place)))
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


def steadied(yaws: Sequence[Floats], weights: Sequence[Floats], spans: Sequence[slice], count: int) -> Floats:
    """The yaw [count] that the cameras share: without it, they turn as little as they can.

    Poses tell only how the views are turned against each other. Of all the frames that agree with that,
    the one in which the cameras move least is the nearest to the room's.
    """
    change, total = np.zeros((2, count))
    for yaw, weight, span in zip(yaws, weights, spans, strict=True):
        change[span][1:] += weight[1:] * np.diff(yaw)
        total[span][1:] += weight[1:]
    return np.cumsum(change / (total + _FAINT))


def _between(values: Floats, place: Floats) -> Floats:
    """Rows at fractional indices."""
    before = place.astype(int)
    after = np.minimum(before + 1, len(values) - 1)
    share = (place - before).reshape(-1, *[1] * (values.ndim - 1))
    return np.asarray(values[before] + share * (values[after] - values[before]))
