"""Cameras that stand or are worn, with lenses from pinhole to fisheye."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats
from lab.render.geometry import about, unit, wander


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera over T frames. Image points are in focal lengths from the optical axis, x right and y down.

    Attributes:
        positions: [T, 3].
        rotations: [T, 3, 3] from the world to the camera's right, down and forward.
        barrel: Image point (x, y) sees along (x, y, 1 - barrel (x^2 + y^2)). A pinhole is 0, a fisheye 1/3.
    """

    positions: Floats
    rotations: Floats
    barrel: float = 0.0

    def project(self, points: Floats) -> Floats:
        """Image points [T, N, 2] of world points [T, N, 3]."""
        local = (points - self.positions[:, None]) @ self.rotations.swapaxes(1, 2)
        across, ahead = local[..., :2], local[..., 2:]
        root = np.sqrt(ahead**2 + 4 * self.barrel * (across**2).sum(-1, keepdims=True))
        return np.asarray(2 * across / np.maximum(ahead + root, 1e-3))


def aimed(positions: Floats, targets: Floats, barrel: float = 0.0, tilts: Floats | None = None) -> Camera:
    """A level camera at positions [T, 3] aimed at targets [T, 3], then tilted: pitch, yaw, roll [T, 3]."""
    forward = unit(targets - positions)
    right = unit(np.cross(forward, [0, 1, 0]))
    rotations = np.stack([right, np.cross(forward, right), forward], axis=1)
    if tilts is not None:
        rotations = about(2, tilts[:, 2]) @ about(1, tilts[:, 1]) @ about(0, tilts[:, 0]) @ rotations
    return Camera(positions, rotations, barrel)


def worn(
    rng: np.random.Generator,
    head: Floats,
    targets: Floats,
    fps: float,
    barrel: float,
    shake: float = 1.0,
    lean: Floats | float = 0.0,
) -> Camera:
    """A camera on a head [T, 3] whose wearer loosely watches targets [T, 3], nodding and glancing about.

    `lean` is a steady pitch, yaw and roll [3].
    """
    count = len(head)
    tilts = np.array([0.015, 0.015, 0.02]) * wander(rng, (count, 3), 0.12 * fps)
    tilts += np.array([0.05, 0.12, 0.05]) * wander(rng, (count, 3), 0.6 * fps)
    return aimed(
        head, gaussian_filter1d(targets, 0.5 * fps, axis=0, mode="nearest"), barrel, shake * tilts + lean
    )
