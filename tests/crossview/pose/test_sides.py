import numpy as np

from crossview.pose.sides import unswapped
from crossview.skeleton import MIRRORED, Joint
from tests.poses import known_poses

POINTS = known_poses("boxing")[1][:5, :, :2]


def test_legs_change_back_without_the_arms():
    swapped = POINTS.copy()
    swapped[2, Joint.LEFT_HIP :] = POINTS[2, MIRRORED][Joint.LEFT_HIP :]
    np.testing.assert_array_equal(unswapped(swapped, POINTS + 0.01), POINTS)
