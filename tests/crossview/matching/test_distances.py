import numpy as np
import pytest

from crossview.matching import CUES, Calibration, CueScale
from crossview.matching.distances import appearance_distance, motion_distance, pose_distance
from crossview.methods import VERSIONS


def test_motion_weighs_each_instant_by_both_lengths():
    one = np.array([[1.0, 0], [0, 0.5], [0, 0]])
    other = np.array([[0.6, 0.8], [0, -1], [1, 0]])
    # Cosines 0.6 and -1 with weights 1 and 0.5; the third instant has none.
    assert motion_distance(one, other) == pytest.approx((1 - 0.1 / 1.5, 1.5))


def test_appearance_compares_sums_and_trusts_the_weaker_track():
    one = np.array([[0.3, 0], [0, 0.4]])
    other = np.array([[1.0, 0], [1, 0], [1, 0]])
    assert appearance_distance(one, other) == pytest.approx((0.4, 0.7))


def test_pose_is_equation_1_over_its_total_weight():
    one = np.zeros((1, 3, 3))
    other = np.array([[[0.3, 0.4, 0], [0, 0, 0.1], [9, 9, 9]]])
    distance, weight = pose_distance(one, np.array([[1, 0.2, 1]]), other, np.array([[0.6, 0.9, 0]]))
    assert (distance, weight) == pytest.approx(((0.6 * 0.5 + 0.2 * 0.1) / 0.8, 0.8 / 3))


def test_nothing_shared_has_no_weight():
    assert motion_distance(np.zeros((0, 4)), np.zeros((0, 4))) == (0, 0)
    assert appearance_distance(np.zeros((2, 4)), np.ones((2, 4))) == (0, 0)
    assert pose_distance(np.ones((1, 2, 3)), np.zeros((1, 2)), np.zeros((1, 2, 3)), np.ones((1, 2))) == (0, 0)


def test_equation_2_fuses_shrunk_distances():
    calibration = Calibration(CueScale(20, 0.8, 1), CueScale(1, 0.4, 1), CueScale(1, 0.1, 2)).weighted(
        0.5, 10
    )
    distances, evidence_s = np.array([0.2, 0.9, 0.04]), np.array([3.0, 0, 2])
    assert calibration.shrink(distances, evidence_s) == pytest.approx([0.35, 0.4, 0.07])
    assert calibration.fuse(distances, evidence_s) == pytest.approx(0.35 + 0.5 * 0.4 + 10 * 0.07)
    assert calibration.fuse(distances, evidence_s, ["pose"]) == pytest.approx(0.7)
    assert calibration.support(distances, evidence_s) == pytest.approx([9, 0, 6])


@pytest.mark.parametrize("version", VERSIONS.values())
def test_every_method_ships_with_usable_scales(version):
    scales = Calibration.of(version).scales
    assert len(scales) == len(CUES)
    assert all(min(scale.gain, scale.neutral, scale.prior_s) > 0 for scale in scales)


def test_an_unknown_version_is_named():
    with pytest.raises(ValueError, match="other-1"):
        Calibration.of("other-1")
