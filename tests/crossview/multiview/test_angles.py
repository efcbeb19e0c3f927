import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.multiview.angles import ANGLE_JOINTS, PAPER_ANGLES, REST, angle_error, to_angles, to_positions
from crossview.pose.normalise import bone_lengths, join_bones, rescale_limbs
from crossview.skeleton import Joint
from tests.poses import ACTIONS, known_poses, turned


@given(st.sampled_from(ACTIONS), st.floats(-3.2, 3.2), st.floats(-0.8, 0.8))
def test_angles_give_the_positions_back(action, yaw, pitch):
    pose = turned(known_poses(action)[1][::5], yaw, pitch)
    lengths = bone_lengths(pose[0])
    np.testing.assert_allclose(
        to_positions(to_angles(pose), lengths), rescale_limbs(pose, lengths), atol=1e-6
    )


@pytest.mark.parametrize(("forearm", "bend"), [([0, 0, 1], 90), ([-1, 0, 0], 180)])
def test_a_turned_t_pose_with_a_bent_elbow_has_two_angles(forearm, bend):
    vectors = REST.copy()
    vectors[Joint.LEFT_WRIST] = forearm
    (angles,) = np.abs(to_angles(turned(join_bones(vectors)[None], np.radians(30))))
    assert angles[0] == pytest.approx(30)
    assert angles[ANGLE_JOINTS == Joint.LEFT_WRIST] == pytest.approx([bend, 0], abs=1e-6)
    assert angles.sum() == pytest.approx(30 + bend)
    assert PAPER_ANGLES.sum() == 21


def test_equation_12_goes_the_short_way_round():
    assert angle_error(np.array([179.0, 10, -90]), np.array([-179.0, 15, 280])) == pytest.approx(17 / 3)
