import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

from crossview.cues.windows import WINDOW, in_windows, steps_s


def blur(rows, axis):
    return uniform_filter1d(rows, 37, axis=axis, mode="constant")


@given(st.lists(st.integers(1, 4 * WINDOW), min_size=1, max_size=4))
def test_windows_give_what_one_pass_over_each_track_would(lengths):
    people = [np.random.default_rng(length).random((length, 2), np.float32) for length in lengths]
    found = in_windows(lambda windows: (blur(windows, 1),), [(rows,) for rows in people])
    for rows, (output,) in zip(people, found, strict=True):
        np.testing.assert_allclose(output, blur(rows, 0), atol=1e-5)


def test_steps_are_never_mistaken_for_padding():
    np.testing.assert_allclose(
        steps_s(np.array([2.0, 2.08, 2.18, 2.1801])), [0.08, 0.08, 0.1, 1 / 17], atol=1e-6
    )
    assert steps_s(np.array([5.0])).tolist() == [np.float32(1 / 9)]
