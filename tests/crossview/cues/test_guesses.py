import numpy as np
import pytest

from crossview.cues.guesses import GUESSES, SIGNS, gather_guesses
from crossview.skeleton import JOINTS, MIRRORED, Joint
from tests.poses import known_poses

POINTS = [32, 64] + known_poses("boxing")[1][:5, :, :2] * [60, -60]


def guesses(found, expected, detected):
    ones = np.ones(found.shape[:2])
    return gather_guesses(found, ones, expected, ones, ones, detected, ones[::3], every=3)


@pytest.mark.parametrize("moments", [1, 5])
def test_the_detector_corrects_the_moments_between_its_own_too(moments):
    points = POINTS[:moments]
    detected = (POINTS[::3] + np.array([0.0, 0.3])[:, None, None])[: len(points[::3])]
    _, others, signs = guesses(points, points, detected[:, MIRRORED])
    assert (others.shape, signs.shape) == ((moments, JOINTS, GUESSES, 2), (moments, JOINTS, SIGNS))
    assert others[:, Joint.LEFT_WRIST, -1, 0] == pytest.approx([0, 0.1, 0.2, 0.3, 0.3][:moments])


def test_a_joint_lost_for_a_moment_is_offered_where_its_neighbours_in_time_put_it():
    found = POINTS.copy()
    found[2, Joint.LEFT_WRIST] = 0
    offered = guesses(found, POINTS + 5, POINTS[::3]).others[2, Joint.LEFT_WRIST]
    assert (np.abs(offered - POINTS[2, Joint.LEFT_WRIST]).max(1) < 1e-3).sum() == 3  # before, after, detector
