"""Mending 2D joints: sides that have changed places, and guesses that a sharper detector can correct."""

import numpy as np
from scipy.interpolate import make_interp_spline

from crossview.arrays import Floats
from crossview.skeleton import MIRRORED, Joint


def unswapped(points: Floats, expected: Floats) -> Floats:
    """Joints [T, J, 2] with the arms, or the legs, changed over wherever that is nearer the expected."""
    points, mirrored = points.copy(), points[:, MIRRORED]
    for limbs in (slice(Joint.LEFT_SHOULDER, Joint.LEFT_HIP), slice(Joint.LEFT_HIP, None)):
        kept, changed = (
            np.linalg.norm(each - expected, axis=-1)[:, limbs].sum(1) for each in (points, mirrored)
        )
        points[changed < kept, limbs] = mirrored[changed < kept, limbs]
    return points


def sharpened(points: Floats, confidence: Floats, detected: Floats, trust: Floats, every: int) -> Floats:
    """Draw unsure joints [T, J, 2] towards a detector's, which saw the first of each `every` moments.

    Args:
        confidence: [T, J] of `points`, in 0..1.
        detected: [N, J, 2] in the same pixels, with a `trust` [N, J] in 0..1.
    """
    seen = points[::every]
    shifts = (unswapped(detected, seen) - seen) * (trust * (1 - confidence[::every]))[..., None]
    held = make_interp_spline(np.arange(len(shifts) + 1), np.concatenate([shifts, shifts[-1:]]), k=1)
    return np.asarray(points + held(np.arange(len(points)) / every), points.dtype)
