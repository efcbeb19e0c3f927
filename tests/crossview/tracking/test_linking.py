from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crossview.tracking.linking import chances


def by_enumeration(one, other, odds):
    choices = np.array(list(product([False, True], repeat=len(odds))))
    allowed = [len(set(one[made])) == len(set(other[made])) == made.sum() for made in choices]
    weights = np.exp(choices @ odds) * allowed
    return weights @ choices / weights.sum()


@given(st.lists(st.floats(-6, 6), min_size=6, max_size=6))
def test_chances_are_exact_where_the_links_form_no_loop(odds):
    one, other = np.array([0, 0, 1, 1, 2, 3]), np.array([4, 5, 5, 6, 6, 6])
    np.testing.assert_allclose(
        chances(one, other, np.array(odds)), by_enumeration(one, other, odds), atol=1e-6
    )


def test_two_equally_good_ways_are_each_in_doubt():
    found = chances(np.array([0, 0, 1, 1]), np.array([2, 3, 2, 3]), np.full(4, 10.0))
    np.testing.assert_allclose(found, 0.5, atol=0.02)
