import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.tracking.boxes import around, centres, covered, overlap

BOXES = st.tuples(st.integers(0, 20), st.integers(0, 20), st.integers(1, 20), st.integers(1, 20))


def pixels(left, top, width, height):
    return {(x, y) for x in range(left, left + width) for y in range(top, top + height)}


@given(BOXES, BOXES)
def test_overlaps_agree_with_counting_pixels(one, other):
    here, there = pixels(*one), pixels(*other)
    one, other = np.array(one, float), np.array(other, float)
    assert overlap(one, other) == pytest.approx(len(here & there) / len(here | there))
    assert covered(one, other) == pytest.approx(len(here & there) / len(here))
    np.testing.assert_array_equal(around(centres(one), one[2:]), one)
