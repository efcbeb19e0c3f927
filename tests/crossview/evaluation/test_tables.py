from dataclasses import replace

import numpy as np
import pytest

from crossview.evaluation.pairs import UNWEIGHTED, WEIGHTED, PairsError
from crossview.evaluation.tables import tabulate
from crossview.matching import Calibration
from tests.actors import VERSION, Actor


def clip(seed, view):
    """One of a team in one kit. Half its joints are far off, and it knows which."""
    track = Actor(seed, kit=0).track(view=view)
    rng = np.random.default_rng([seed, view])
    wrong = rng.random(track.confidence.shape) < 0.5
    pose = track.pose + wrong[..., None] * rng.normal(0, 3, track.pose.shape)
    return {
        UNWEIGHTED: replace(track, pose=pose),
        WEIGHTED: replace(track, pose=pose, confidence=0.9 * ~wrong),
    }


PAIRS = [(clip(seed, 0), clip(seed, 1)) for seed in range(10)]


def test_each_row_measures_what_it_names():
    tables = tabulate(PAIRS)
    assert tables.confidence[UNWEIGHTED].rate[0] < 40
    assert tables.confidence[WEIGHTED].rate[0] == 100
    assert len(tables.cues) == 7
    assert tables.cues["appearance"].rate[0] < 40
    assert tables.cues["motion"].rate[0] == tables.cues["motion + appearance + pose"].rate[0] == 100


def test_the_grid_is_centred_on_the_weights_in_use():
    tables, calibration = tabulate(PAIRS[:3]), Calibration.of(VERSION)
    assert (tables.alphas[3], tables.betas[3]) == pytest.approx((calibration.alpha, calibration.beta))
    assert tables.grid.tolist() == [[100] * 7] * 7


def test_a_clip_with_nobody_in_it_is_a_miss_in_both_directions():
    tables = tabulate([({}, PAIRS[0][1]), *PAIRS[1:]])
    assert tables.cues["motion"].rate[[0, -1]].tolist() == [90, 90]
    with pytest.raises(PairsError, match="no pair with a person"):
        tabulate([({}, PAIRS[0][1]), (PAIRS[1][0], {})])
