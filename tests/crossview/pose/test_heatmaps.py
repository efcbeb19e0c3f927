import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crossview.pose.heatmaps import find_peaks, in_picture, visibility


@given(st.floats(2, 61), st.floats(2, 45))
def test_a_peak_is_found_to_a_fraction_of_a_cell(x, y):
    rows, columns = np.mgrid[:48, :64]
    heatmap = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 8)
    np.testing.assert_allclose(find_peaks(heatmap[None, None])[0], [[[x, y]]], atol=0.05)


def test_a_joint_is_visible_above_the_threshold():
    heatmaps = np.zeros((3, 4, 4))
    heatmaps[1, 3, 3], heatmaps[2, 0, 2] = 0.1, 0.11
    peaks, cross = find_peaks(heatmaps)
    assert visibility(cross, 0.1).tolist() == [False, False, True]
    assert np.isfinite(peaks).all()


def test_points_beyond_the_frame_are_out_of_the_picture_but_black_clothes_are_not():
    images = np.zeros((1, 8, 4, 3), np.uint8)
    images[:, :6, 1:] = 90
    images[:, 2, 2] = 0
    points = np.array([[[2.5, 2.5], [2.5, 6.5], [0.5, 2.5], [4.2, 2.5], [2.5, -0.1], [3.9, 5.9]]])
    assert in_picture(images, points).tolist() == [[True, False, False, False, False, True]]
