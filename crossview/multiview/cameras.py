"""Where each view's camera is, against the fused pose, judged from the joints in its pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crossview.arrays import Floats
from crossview.matching.signature import RATE_HZ
from crossview.multiview.views import FAINT
from crossview.pose.fitting import before_camera, gauss_newton_step

_ANGLES, _SIZE, _NEARNESS, _SHIFT = slice(0, 3), 3, 4, slice(5, 7)
# The usual value, the spread, and the drift in a second of each unknown. The usual yaw is the poses' own.
_USUAL = np.array([0.0, 0.15, 0.0, 1.0, 0.2, 0.0, 0.0])
_SPREAD = np.array([0.15, 0.3, 0.3, 0.3, 0.2, 100.0, 100.0])
# Roll is held stiffly, even for a nodding head: left loose, it is mistaken for the body's own lean.
_DRIFT = np.array([0.15, 0.02, 0.01, 0.03, 0.01, 100.0, 100.0])
_WALK = 0.2  # how much more readily a change of bearing is put down to the frame than to walking
_NEAREST = 0.6  # per metre: keeps every joint in front of the camera


class Projection(NamedTuple):
    """Poses in a picture [T, J, 2], with its slopes in the pose [T, J, 2, 3] and the camera [T, 7, J, 2]."""

    points: Floats
    in_pose: Floats
    in_state: Floats


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole that looks at the person, over T ticks.

    Attributes:
        state: [T, 7] yaw, pitch and roll as in `before_camera`; the picture's size; one over the
            distance in metres; and the picture's shift in x and y.
    """

    state: Floats

    @classmethod
    def level(cls, yaw: Floats) -> Self:
        """The usual camera at a bearing [T] from the person."""
        state = np.tile(_USUAL, (len(yaw), 1))
        state[:, 0] = -yaw
        return cls(state)

    @property
    def bearing(self) -> Floats:
        """[T] the angle about Y, from Z towards X, at which the camera stands."""
        return -self.state[:, 0]

    def project(self, pose: Floats) -> Projection:
        seen, rotations, turning = before_camera(pose, self.state[:, _ANGLES])
        size, nearness = self.state[:, _SIZE, None, None], self.state[:, _NEARNESS, None, None]
        depth = seen[..., 2:]
        zoom = 1 / np.maximum(1 - nearness * depth, 0.2)
        flat = zoom * seen[..., :2]
        level = np.broadcast_to(np.eye(2), (*flat.shape, 2))
        lens = (size * zoom)[..., None] * np.concatenate([level, (nearness * flat)[..., None]], axis=-1)
        jacobian = np.empty((*self.state.shape, *flat.shape[1:]))
        jacobian[:, _ANGLES] = np.moveaxis(lens @ np.moveaxis(turning, 1, -1), -1, 1)
        jacobian[:, _SIZE], jacobian[:, _NEARNESS] = flat, size * zoom * depth * flat
        jacobian[:, _SHIFT] = np.eye(2)[:, None]
        return Projection(size * flat + self.state[:, None, _SHIFT], lens @ rotations[:, None], jacobian)

    def refined(self, projection: Projection, picture: Floats, weights: Floats, yaw: Floats) -> Self:
        """One step from its own projection towards `picture` [T, J, 2], from near the bearing `yaw` [T]."""
        projected, _, jacobian = projection
        usual = self.level(self.bearing + np.angle(np.exp(1j * (yaw - self.bearing)))).state
        state = gauss_newton_step(
            self.state, jacobian, picture - projected, weights, usual, _SPREAD**-2, RATE_HZ / _DRIFT**2
        )
        state[:, _NEARNESS] = state[:, _NEARNESS].clip(0, _NEAREST)
        return type(self)(state)


def shared_turn(
    bearings: Sequence[Floats], weights: Sequence[Floats], spans: Sequence[slice], count: int
) -> Floats:
    """The yaw [count] to take out of the fused pose, so that its frame is as near the room's as can be told.

    Pictures say only how the cameras are turned against each other. Their bearings also change as the
    person walks past them, one way for those on the left and the other for those on the right. What they
    change by in common, beyond that, is put down to the frame.
    """
    normal, pull = np.tile(np.diag([FAINT, FAINT, FAINT]), (count, 1, 1)), np.zeros((count, 3))
    for bearing, weight, span in zip(bearings, weights, spans, strict=True):
        causes = np.stack([np.ones_like(bearing), np.cos(bearing), np.sin(bearing)], axis=1)[1:]
        each = causes[:, :, None] * causes[:, None] + np.diag([0, _WALK, _WALK])
        normal[span][1:] += weight[1:, None, None] * each
        pull[span][1:] += (weight[1:] * np.diff(bearing))[:, None] * causes
    return np.cumsum(np.linalg.solve(normal, pull[..., None])[:, 0, 0])
