import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.tracking.crops import Crops, cut, windows_around


@given(st.floats(-50, 900), st.floats(-50, 900), st.floats(1, 600), st.floats(1, 600))
def test_a_window_is_crop_shaped_centred_and_holds_the_whole_height(left, top, width, height):
    window = windows_around(np.array([left, top, width, height]))
    assert window[3] == pytest.approx(2 * window[2])
    assert window[:2] + window[2:] / 2 == pytest.approx([left + width / 2, top + height / 2])
    assert window[3] > height


@given(st.floats(60, 600), st.floats(-0.1, 0.1), st.floats(-0.1, 0.1))
def test_a_spot_in_the_crop_maps_back_to_its_place_in_the_frame(height, across, down):
    rows, columns = np.mgrid[:700, :700] + 0.5
    spot = 255 * np.exp(-((columns - 340.3) ** 2 + (rows - 351.8) ** 2) / (height / 25) ** 2)
    window = np.array([340 + (across - 0.25) * height, 350 + (down - 0.5) * height, height / 2, height])
    image = cut(np.dstack([spot.round()] * 3).astype(np.uint8), window)
    found = [np.average(axis + 0.5, weights=image[..., 0]) for axis in np.mgrid[:128, :64][::-1]]
    crops = Crops(np.zeros(1), window[None], window[None], image[None])
    assert crops.to_frame(np.array([[found]]))[0, 0] == pytest.approx([340.3, 351.8], abs=0.1)


def test_what_lies_outside_the_frame_is_black():
    image = cut(np.full((200, 200, 3), 200, np.uint8), np.array([-32.0, 10, 64, 128]))
    assert (image[:, :32] == 0).all()
    assert (image[:, 32:] == 200).all()


def test_fine_stripes_on_a_large_person_average_out():
    frame = np.zeros((600, 400, 3), np.uint8)
    frame[::2] = 200
    assert np.abs(cut(frame, np.array([20.0, 20, 256, 512])).astype(int) - 100).max() <= 1
