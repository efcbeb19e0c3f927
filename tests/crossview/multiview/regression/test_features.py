import math

import numpy as np
import pytest

from crossview.multiview.regression.features import Encoder, describe, person_window, sift, soft_votes
from tests.poses import known_poses
from tests.stick_rig import ROOM, draw

WINDOWS = [person_window(draw(pose), ROOM) for pose in known_poses("walk")[1][:8]]


def test_the_window_follows_the_person_and_ignores_specks():
    image = ROOM.copy()
    image[40:120, 30:60] = 0
    moved = np.roll((image == 0), (15, 60), (0, 1))
    moved[5:8, 5:8] = True
    window = person_window(image, ROOM)
    assert window.shape == (128, 96)
    assert window[64, 48] > 0 == window[0, 0]
    np.testing.assert_array_equal(person_window(ROOM * ~moved, ROOM), window)
    assert person_window(ROOM + 5, ROOM) is None


def test_an_even_slope_fills_one_direction_in_each_of_nine_cells():
    slope = np.tile(np.arange(96, dtype=np.uint8), (128, 1))
    expected = np.zeros((9, 9))
    expected[:, 0] = 1 / 3
    np.testing.assert_allclose(sift(slope, np.array([[48.0, 64]])).reshape(9, 9), expected, atol=1e-3)


def test_cp_sift_is_sift_behind_the_position_among_the_corners():
    square = np.zeros((128, 96), np.uint8)
    square[20:85, 10:43] = 200
    descriptors = describe(square, "cp-sift")
    assert descriptors.shape == (4, 83)
    np.testing.assert_allclose(np.abs(descriptors[:, :2]), [[0.5, 1]] * 4)
    np.testing.assert_array_equal(descriptors[:, 2:], describe(square, "sift"))


def test_votes_are_shared_by_distance():
    near = 1 / (1 + math.exp(-4 / 2))
    votes = soft_votes(np.array([[0.0, 0], [1, 0]]), np.array([[0.0, 0], [2, 0]]), softness=2)
    assert votes == pytest.approx([(near + 0.5) / 2, (1.5 - near) / 2])


@pytest.mark.parametrize(("feature", "size"), [("cp-sift", 60), ("sift", 60), ("raw", 768)])
def test_a_window_becomes_one_vector_and_nobody_becomes_zeros(feature, size):
    encoder = Encoder.learn(WINDOWS, feature)
    assert encoder.encode(WINDOWS[0]).shape == (size,)
    assert encoder.encode(None).tolist() == [0] * size
