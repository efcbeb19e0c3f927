import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.tracking.evidence import candidates
from crossview.tracking.runs import Runs, Table

STEPS = np.arange(45)


@pytest.fixture(scope="module")
def singles(world):
    figures = [((40, 40, 50), 300 - 3.0 * STEPS, 70), ((40, 40, 50), 150 + 3.0 * STEPS, 90)]
    return Runs.single(Table.of(world(figures, 20 * np.sin(STEPS / 4)).footage()))


@given(seed=st.integers(0, 99))
def test_joining_and_cutting_keep_each_sighting_once_and_at_its_own_time(singles, seed):
    rng, table = np.random.default_rng(seed), singles.table
    joined = singles.joined(*rng.integers(len(singles.rows), size=(2, 30)), np.full(30, np.inf))
    cut = joined.cut(rng.random(joined.rows.shape) < 0.3)
    assert len(joined.rows) < len(singles.rows)
    for runs in (joined, cut):
        assert sorted(runs.rows[runs.present]) == list(range(len(table.keys)))
        np.testing.assert_array_equal(table.keys[runs.rows[runs.present]], np.nonzero(runs.present)[1])


def test_a_weak_link_does_not_join_two_runs_that_have_just_grown_long(singles):
    a, b, c, d = singles.table.by_key[:4, 0]
    one, other = np.array([a, c, b]), np.array([b, d, c])
    weak = max(singles.lengths[[a, b, c, d]])
    assert singles.joined(one, other, np.array([np.inf, np.inf, weak])).present.sum(1).max() == 2
    assert singles.joined(one, other, np.full(3, np.inf)).present.sum(1).max() == 4


def test_candidates_run_forward_in_time_and_have_finite_evidence(singles):
    pairs, keys = candidates(singles), singles.table.keys
    assert set(keys[pairs.heads]) == set(keys) - {0}
    assert (keys[pairs.tails] < keys[pairs.heads]).all()
    assert np.isfinite(pairs.features).all()
