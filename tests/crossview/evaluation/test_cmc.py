import numpy as np
import pytest
from scipy.stats import binomtest

from crossview.evaluation.cmc import Curve, true_ranks


def test_ranks_count_from_one_and_ties_count_against():
    assert true_ranks(np.array([[1.0, 2, 3], [1, 2, 2], [9, 1, 5]])).tolist() == [1, 3, 2]


def test_the_curve_pools_both_directions_and_never_finds_a_missing_clip():
    distances = np.array([[1.0, 2, np.inf], [0, 2, np.inf], [np.inf] * 3])
    curve = Curve.of(np.stack([distances, distances.T]))
    assert curve.rate[[0, 1, 2, 19]] == pytest.approx([100 / 6, 400 / 6, 400 / 6, 400 / 6])


def test_the_interval_is_wilsons_over_the_pairs():
    distances = np.ones((30, 30)) + np.diag(np.where(np.arange(30) < 21, -1, 1))
    wilson = binomtest(21, 30).proportion_ci(method="wilson")
    assert Curve.of(np.stack([distances] * 2)).at(1) == pytest.approx(
        (70, 100 * wilson.low, 100 * wilson.high)
    )
