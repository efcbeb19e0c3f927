import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.pose.dictionary import Dictionary
from crossview.pose.normalise import bone_lengths, normalise
from crossview.skeleton import Joint
from tests.poses import known_poses, turned

DICTIONARY = Dictionary.load()
BOXING = known_poses("boxing")[1][::9]


@given(st.floats(-3.1, 3.1), st.floats(-1, 1), st.floats(0.3, 3), st.floats(-9, 9))
def test_view_size_and_place_are_taken_out(yaw, pitch, size, shift):
    pose, _ = normalise(size * turned(BOXING, yaw, pitch) + shift, DICTIONARY.lengths)
    np.testing.assert_allclose(pose, normalise(BOXING, DICTIONARY.lengths)[0], atol=1e-9)


def test_the_body_is_upright_with_fixed_limbs_and_its_left_along_x():
    pose, _ = normalise(BOXING, DICTIONARY.lengths)
    np.testing.assert_allclose(bone_lengths(pose) - DICTIONARY.lengths, 0, atol=1e-9)
    np.testing.assert_allclose(pose[:, Joint.NECK, [0, 2]], 0, atol=1e-9)
    assert (pose[:, Joint.NECK, 1] > 0.4).all()
    assert (pose[:, Joint.LEFT_SHOULDER, 0] > pose[:, Joint.RIGHT_SHOULDER, 0] + 0.25).all()


def test_a_body_that_faces_the_right_of_the_picture_has_turned_to_its_left():
    x, y, z = DICTIONARY.basis[0].T
    assert normalise(np.stack([z, y, -x], axis=-1), DICTIONARY.lengths)[1] == pytest.approx(
        np.pi / 2, abs=1e-3
    )
