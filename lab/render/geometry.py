"""Rotations and smooth noise. Rotations are [..., 3, 3] matrices that act on column vectors."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats
from crossview.skeleton import Joint


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def rotate(rotations: Floats, vectors: Floats) -> Floats:
    return np.asarray((rotations @ vectors[..., None])[..., 0])


def about(axis: int, angles: Floats | float) -> Floats:
    """Right-handed rotations about X (0), Y (1) or Z (2)."""
    one, two = (axis + 1) % 3, (axis + 2) % 3
    rotations = np.zeros((*np.shape(angles), 3, 3))
    rotations[..., axis, axis] = 1
    rotations[..., one, one] = rotations[..., two, two] = np.cos(angles)
    rotations[..., two, one] = np.sin(angles)
    rotations[..., one, two] = -np.sin(angles)
    return rotations


def frame(left: Floats, up: Floats) -> Floats:
    """The rotation that takes +Y to `up` exactly and +X as near to `left` as it can."""
    forward = unit(np.cross(left, up))
    return np.stack([np.cross(unit(up), forward), unit(up), forward], axis=-1)


def swing(start: Floats, end: Floats) -> Floats:
    """The least rotation from one direction [..., 3] to another: two reflections."""
    start = unit(start)
    middle = unit(start + unit(end))
    first, second = (
        np.eye(3) - 2 * normal[..., :, None] * normal[..., None, :] for normal in (start, middle)
    )
    return np.asarray(second @ first)


def facing(joints: Floats) -> Floats:
    """The angle about Y from +Z to where poses [..., J, 3] face, by their hips and shoulders."""
    left = joints[..., [Joint.LEFT_HIP, Joint.LEFT_SHOULDER], :].sum(-2)
    right = joints[..., [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER], :].sum(-2)
    return np.asarray(np.arctan2((right - left)[..., 2], (left - right)[..., 0]))


def wander(rng: np.random.Generator, shape: tuple[int, ...], steps: float) -> Floats:
    """Noise of unit variance that changes smoothly along axis 0, over about `steps` steps."""
    margin = int(3 * steps) + 1
    noise = rng.normal(size=(shape[0] + 2 * margin, *shape[1:]))
    return np.asarray(gaussian_filter1d(noise, steps, axis=0)[margin:-margin] * np.sqrt(3.545 * steps))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
