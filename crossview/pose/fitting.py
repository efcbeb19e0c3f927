"""Fitting 3D joints to 2D ones over a sequence, for unknowns that change smoothly."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.spatial.transform import Rotation

from crossview.arrays import Floats


def before_camera(pose: Floats, angles: Floats) -> tuple[Floats, Floats, Floats]:
    """Turn poses [T, J, 3] by angles [T, 3]: yaw about Y, then pitch about X, then roll about Z.

    Returns:
        The turned poses, the rotations [T, 3, 3], and the poses' slope [T, 3, J, 3] in each angle.
    """
    rotations = Rotation.from_euler("yxz", angles).as_matrix()
    seen = pose @ rotations.swapaxes(1, 2)
    roll, zero = angles[:, 2], np.zeros(len(angles))
    hinges = [rotations[..., 1], np.c_[np.cos(roll), np.sin(roll), zero], np.c_[zero, zero, zero + 1]]
    return seen, rotations, np.cross(np.stack(hinges, axis=1)[:, :, None], seen[:, None])


def gauss_newton_step(
    state: Floats,
    jacobian: Floats,
    residual: Floats,
    weights: Floats,
    usual: Floats,
    precision: Floats,
    stiffness: Floats,
) -> Floats:
    """Better unknowns [T, N]. Each is tied only to itself before and after, so this is one banded solve.

    Args:
        jacobian: [T, N, J, 2] the slope of the projected joints in each unknown.
        residual: [T, J, 2] the observed joints less the projected ones.
        weights: [T, J] one over each joint's variance.
        usual: [N] or [T, N] where the priors draw the unknowns, as strongly as `precision` says.
        stiffness: [N] or [T - 1, N] one over the variance of each unknown's change between moments.
    """
    count, size = state.shape
    slopes = jacobian.reshape(count, size, -1)
    weighted = slopes * np.repeat(weights, 2, axis=1)[:, None]
    blocks = weighted @ slopes.swapaxes(1, 2)
    pull = (weighted @ residual.reshape(count, -1, 1) + blocks @ state[..., None])[..., 0] + precision * usual
    bands = np.zeros((count, size, size + 1))  # LAPACK's lower form, transposed
    for column in range(size):
        bands[:, column, : size - column] = blocks[:, column, column:]
    bands[..., 0] += precision
    bands[1:, :, 0] += stiffness
    bands[:-1, :, 0] += stiffness
    bands[:-1, :, size] = -stiffness
    solution = solveh_banded(bands.reshape(-1, size + 1).T, pull.ravel(), lower=True, overwrite_ab=True)
    return np.asarray(solution).reshape(count, size)
