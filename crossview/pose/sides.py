"""Mending 2D joints whose sides have changed places."""

import numpy as np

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
