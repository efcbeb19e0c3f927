"""The confidence of each joint (Eq. 8 to 11)."""

import numpy as np

from crossview.arrays import Bools, Floats


def confidence_2d(cross: Floats) -> Floats:
    """Eq. 8, [...] from a heat-map's values [..., 5] at a joint and at its four neighbours."""
    return np.asarray(0.5 * cross[..., 0] + 0.5 * cross[..., 1:].mean(-1))


def confidence_3d(observed: Floats, projected: Floats, visible: Bools) -> Floats:
    """Eq. 9, [T, J]: minus the squared distance between 2D joints and projected 3D joints [T, J, 2]."""
    return np.asarray(-np.square(observed - projected).sum(-1) * visible)


def confidence_temporal(pose: Floats, times_s: Floats, frame_s: float) -> Floats:
    """Eq. 10, [T, J]: minus the distance that each joint of a pose [T, J, 3] moves in `frame_s`.

    The first moment has no predecessor and takes the second one's value.
    """
    if len(pose) == 1:
        return np.zeros(pose.shape[:2])
    speed = np.linalg.norm(np.diff(pose, axis=0), axis=-1) / np.diff(times_s)[:, None]
    return np.asarray(-frame_s * np.concatenate([speed[:1], speed]))


def confidence_factors(
    w_2d: Floats, w_3d: Floats, w_temporal: Floats, alpha_3d: float, alpha_temporal: float
) -> Floats:
    """The three factors [3, T, J] of Eq. 11, each in 0..1."""
    return np.stack([w_2d, np.exp(alpha_3d * w_3d), np.exp(alpha_temporal * w_temporal)])


def fused_confidence(factors: Floats, visible: Bools) -> Floats:
    """Eq. 11, [T, J]: the product of any number of factors [N, T, J].

    Eq. 9 gives a missing joint the best 3D factor there is, so the visibility label is a factor too.
    """
    return np.asarray(factors.prod(0) * visible)
