"""The constants of method `paper`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PoseSettings:
    """The paper's constants, the units that it leaves open, and the priors of the lifting.

    Attributes:
        visibility_threshold: A joint whose heat-map peaks at or below this is missing.
        alpha_3d: Eq. 11's weight of the 3D confidence.
        alpha_temporal: Eq. 11's weight of the temporal confidence.
        unit_m: The unit of length in Eq. 9 and 10: about one heat-map cell on an adult.
        frame_s: The time between the adjacent frames of Eq. 10.
        noise_m: The error of a 2D joint. Eq. 4's nu is one over its square.
        sparsity: The weight of the L1 norm of the coefficients, which are about one in size.
        pose_drift: How far a coefficient wanders in a second.
        turn_drift: How far the body turns against the camera in a second, in radians.
        iterations: Gauss-Newton steps.
    """

    visibility_threshold: float = 0.1
    alpha_3d: float = 0.2
    alpha_temporal: float = 0.5
    unit_m: float = 0.035
    frame_s: float = 1 / 30
    noise_m: float = 0.025
    sparsity: float = 0.5
    pose_drift: float = 8.0
    turn_drift: float = 0.5
    iterations: int = 4
