"""3D poses from 2D joints, by a sparse dictionary with missing joints masked (Eq. 4 to 7).

The unknowns of a moment are one row: the camera's yaw, pitch and roll, its shift in x and y, and the
coefficients. All of a sequence's rows are fitted together.
"""

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.pose.dictionary import Dictionary
from crossview.pose.fitting import before_camera, gauss_newton_step
from crossview.pose.settings import PoseSettings

_YAW = 0
_ANGLES, _SHIFT, _COEFFICIENTS, _SPARSE = slice(0, 3), slice(3, 5), slice(5, None), slice(6, None)

# The usual value, the spread, and the drift in a second of yaw, pitch, roll, shift and size. Cameras are
# about level and look a little down. Yaw and shift may be anything; the drift of yaw is a setting.
_USUAL = np.array([0.0, 0.15, 0.0, 0.0, 0.0, 1.0])
_SPREAD = np.array([100.0, 0.1, 0.1, 100.0, 100.0, 0.2])
_DRIFT = np.array([0.1, 0.2, 100.0, 100.0, 0.15])

_FIRST_YAWS = np.linspace(-np.pi, np.pi, 12, endpoint=False)
_MISSING_M2 = 1e3  # the variance of a joint that says nothing
_WORST_FIT = 15.0  # log-likelihood: a moment with left and right swapped must not turn the body round
_SMOOTH_ABS = 0.2  # below this, the L1 norm is rounded off


def lift(
    joints: Floats, visible: Bools, times_s: Floats, dictionary: Dictionary, settings: PoseSettings
) -> Floats:
    """Minimise Eq. 7 over a sequence.

    Args:
        joints: [T, J, 2] with X to the right and Y up, in about metres at the person's distance.
        visible: [T, J] the labels phi. With every label true, this is Eq. 4.
        times_s: [T], increasing.

    Returns:
        The poses [T, J, 3] as the camera sees them, Z towards it. Their X and Y are R S + T of Eq. 9.
    """
    atoms = len(dictionary.basis) - 1
    usual = np.concatenate([_USUAL, np.zeros(atoms)])
    drift = np.concatenate([[settings.turn_drift], _DRIFT, np.full(atoms, settings.pose_drift)])
    stiffness = 1 / (np.diff(times_s)[:, None] * drift**2)
    precision = np.tile(np.concatenate([_SPREAD**-2, np.full(atoms, settings.sparsity)]), (len(joints), 1))

    state = np.tile(usual, (len(joints), 1))
    state[:, _YAW] = _first_yaw(joints, visible, times_s, dictionary, settings)
    for _ in range(settings.iterations):
        seen, jacobian = _linearise(state, dictionary)
        residual = masked_residual(joints, seen[..., :2], visible)
        state = gauss_newton_step(
            state, jacobian, residual, visible / settings.noise_m**2, usual, precision, stiffness
        )
        # Reweighted least squares: the parabola that touches the L1 norm at the present coefficients.
        precision[:, _SPARSE] = settings.sparsity / np.hypot(state[:, _SPARSE], _SMOOTH_ABS)
    return _linearise(state, dictionary)[0]


def masked_residual(joints: Floats, projected: Floats, visible: Bools) -> Floats:
    """The term [T, J, 2] that Eq. 6 and 7 square: phi (P - R S - T)."""
    return (joints - projected) * visible[..., None]


def _linearise(state: Floats, dictionary: Dictionary) -> tuple[Floats, Floats]:
    """The poses [T, J, 3] before the camera, and the slope [T, N, J, 2] of their X and Y in each unknown."""
    poses = dictionary.poses(state[:, _COEFFICIENTS])
    seen, rotations, turning = before_camera(poses, state[:, _ANGLES])
    jacobian = np.empty((*state.shape, seen.shape[1], 2))
    jacobian[:, _ANGLES] = turning[..., :2]
    jacobian[:, _SHIFT] = np.eye(2)[:, None]
    projected_basis = dictionary.basis.reshape(-1, 3) @ rotations[:, :2].swapaxes(1, 2)
    jacobian[:, _COEFFICIENTS] = projected_basis.reshape(len(state), len(dictionary.basis), -1, 2)
    seen[..., :2] += state[:, None, _SHIFT]
    return seen, jacobian


def _first_yaw(
    joints: Floats, visible: Bools, times_s: Floats, dictionary: Dictionary, settings: PoseSettings
) -> Floats:
    """A coarse yaw [T] to start from, since Eq. 7 has a local minimum for most ways to face."""
    misfit = np.stack([_misfit(joints, visible, yaw, dictionary, settings) for yaw in _FIRST_YAWS], axis=1)
    misfit = np.minimum(misfit - misfit.min(1, keepdims=True), _WORST_FIT)
    turn = np.abs(np.angle(np.exp(1j * (_FIRST_YAWS[:, None] - _FIRST_YAWS))))
    costs = turn / (settings.turn_drift * np.sqrt(np.diff(times_s)))[:, None, None]
    return np.unwrap(_FIRST_YAWS[_cheapest_path(misfit, costs)])


def _misfit(
    joints: Floats, visible: Bools, yaw: float, dictionary: Dictionary, settings: PoseSettings
) -> Floats:
    """Minus the log-likelihood [T] of the joints at one yaw, were the other unknowns Gaussian."""
    state = np.concatenate([[yaw], _USUAL[1:], np.zeros(len(dictionary.basis) - 1)])
    seen, jacobian = _linearise(state[None], dictionary)
    spread = np.concatenate([[0.15], _SPREAD[1:], np.ones(len(dictionary.basis) - 1)])
    slopes = jacobian.reshape(len(state), -1) * spread[:, None]
    residual = masked_residual(joints, seen[..., :2], visible).reshape(len(joints), -1)
    size = residual.shape[1]
    # With the residual as a border, one Cholesky factor holds the determinant and the whitened residual.
    bordered = np.empty((len(joints), size + 1, size + 1))
    bordered[:, :size, :size] = slopes.T @ slopes
    diagonal = np.arange(size)
    bordered[:, diagonal, diagonal] += np.repeat(np.where(visible, settings.noise_m**2, _MISSING_M2), 2, 1)
    bordered[:, size, :size] = bordered[:, :size, size] = residual
    bordered[:, size, size] = 1e15
    factor = np.linalg.cholesky(bordered)
    whitened = factor[:, size, :size]
    return np.asarray(np.square(whitened).sum(1) / 2 + np.log(factor[:, diagonal, diagonal]).sum(1))


def _cheapest_path(costs: Floats, changes: Floats) -> Ints:
    """Viterbi: the states [T] that least sum their costs [T, S] and those of changing [T - 1, S, S]."""
    total, came_from = costs[0], []
    for cost, change in zip(costs[1:], changes, strict=True):
        routes = total + change
        came_from.append(routes.argmin(1))
        total = routes.min(1) + cost
    path = [total.argmin()]
    for previous in reversed(came_from):
        path.append(previous[path[-1]])
    return np.array(path[::-1])
