import cv2
import numpy as np
import pytest

from crossview.cues.colour_texture import COLOUR_TEXTURE_SIZE, STRIPES, colour_texture
from crossview.cues.flow import crop_flow


def test_flow_points_back_to_where_each_pixel_was():
    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (160, 100, 3), np.uint8), (0, 0), 2)
    texture = cv2.normalize(texture, None, 0, 255, cv2.NORM_MINMAX)
    flow = crop_flow(np.stack([texture[10:138, 10:74], texture[11:139, 7:71]]))
    assert not flow[0].any()
    assert np.median(flow[1], axis=(0, 1)) == pytest.approx([-3, 1], abs=0.15)


def test_each_stripe_has_five_histograms_that_sum_to_one():
    features = colour_texture(np.random.default_rng(0).integers(0, 256, (3, 128, 64, 3), np.uint8))
    assert features.shape == (3, COLOUR_TEXTURE_SIZE)
    assert (features.astype(float) ** 2).sum(1) == pytest.approx(5 * STRIPES, rel=0.01)


def test_the_histograms_see_clothes_and_not_the_sides_of_the_crop():
    plain = np.full((128, 64, 3), 90, np.uint8)
    elsewhere, in_red, in_checks = plain.copy(), plain.copy(), plain.copy()
    elsewhere[:, :14], in_red[30:60], in_checks[1::2] = 250, (160, 20, 20), 110
    same, *others = colour_texture(np.stack([plain, elsewhere, in_red, in_checks]))
    assert [bool((other != same).any()) for other in others] == [False, True, True]
