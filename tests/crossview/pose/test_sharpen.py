import numpy as np
import pytest

from crossview.pose.sharpen import sharpened, unswapped
from crossview.skeleton import JOINTS, MIRRORED, Joint
from tests.poses import known_poses

POINTS = known_poses("boxing")[1][:5, :, :2]


def test_legs_change_back_without_the_arms():
    swapped = POINTS.copy()
    swapped[2, Joint.LEFT_HIP :] = POINTS[2, MIRRORED][Joint.LEFT_HIP :]
    np.testing.assert_array_equal(unswapped(swapped, POINTS + 0.01), POINTS)


@pytest.mark.parametrize("moments", [1, 5])
def test_an_unsure_joint_follows_the_detector_between_its_moments_too(moments):
    points, confidence = POINTS[:moments], np.full((moments, JOINTS), 0.25)
    confidence[:, Joint.HEAD] = 1
    detected = (POINTS[::3] + np.array([0.0, 0.08])[:, None, None])[: len(points[::3])]
    shifts = sharpened(points, confidence, detected, np.full(detected.shape[:2], 0.5), 3) - points
    assert shifts[:, Joint.NECK, 0] == pytest.approx([0, 0.01, 0.02, 0.03, 0.03][:moments])
    assert not shifts[:, Joint.HEAD].any()
