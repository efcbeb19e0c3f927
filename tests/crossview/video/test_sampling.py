import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.video.sampling import Slots, frame_rate


def moments(times_s):
    slots = Slots.for_rate(frame_rate(times_s[:120]))
    return np.unique([slots.index(time_s) for time_s in times_s], return_index=True)[1]


@pytest.mark.parametrize(
    ("fps", "every"),
    [(5, 1), (10, 1), (15, 1), (18, 1), (24, 2), (25, 2), (30 / 1.001, 2), (50, 4), (60, 4), (120, 8)],
)
def test_moments_stay_even_for_minutes_though_stamps_are_rounded(fps, every):
    assert set(np.diff(moments((np.arange(20_000) / fps).round(3)))) == {every}


@given(st.floats(20, 240), st.integers(0, 100))
def test_ten_to_sixteen_moments_a_second_survive_dropped_frames(fps, seed):
    times_s = np.arange(round(10 * fps)) / fps
    kept = times_s[np.random.default_rng(seed).random(len(times_s)) > 0.03]
    assert 97 <= len(moments(kept)) <= 161
