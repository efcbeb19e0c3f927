import numpy as np

from crossview.multiview import fuse
from crossview.multiview.stretches import fuse_in_stretches
from crossview.pose.normalise import bone_lengths
from tests.crossview.multiview.test_fusion import THREE, TIMES_S
from tests.poses import error_mm


def test_stretches_join_into_the_pose_that_one_fusion_gives():
    # The first camera leaves early, so later stretches would face another's way if left alone.
    tracks = [(THREE[0][: len(TIMES_S) // 4], 100.0), *((track, 100.0) for track in THREE[1:])]
    whole, joined = fuse(tracks), fuse_in_stretches(tracks, stretch_s=TIMES_S[-1] / 3)

    np.testing.assert_array_equal(joined.times_s, whole.times_s)
    np.testing.assert_array_equal(joined.views, whole.views)
    assert error_mm(joined.pose, whole.pose) < 10
    assert np.ptp(bone_lengths(joined.pose), axis=0).max() < 1e-9


def test_time_that_nobody_saw_costs_nothing_and_is_left_out():
    joined = fuse_in_stretches([(THREE[0], 0.0), (THREE[1], 1e8)])
    np.testing.assert_allclose(joined.times_s, np.concatenate([TIMES_S, 1e8 + TIMES_S]), rtol=0, atol=1e-6)
    assert not len(fuse_in_stretches([]).times_s)
