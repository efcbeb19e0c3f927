from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load, save

from crossview.skeleton import JOINT_NAMES, JOINTS, MIRRORED, PARENTS
from crossview.track import Track


def made_up(moments, start_s=0.0):
    rng = np.random.default_rng(moments)
    return Track(
        "test-1",
        times_s=start_s + np.arange(moments) / 12.5,
        boxes=rng.uniform(0, 4000, (moments, 4)),
        keypoints=rng.uniform(0, 4000, (moments, JOINTS, 2)),
        keypoint_errors=rng.uniform(0, 2, (moments, JOINTS)),
        pose=rng.uniform(-1, 1, (moments, JOINTS, 3)),
        confidence=rng.random((moments, JOINTS)),
        heading=rng.uniform(-3, 3, moments),
        motion=rng.uniform(-0.2, 0.2, (moments, 32)),
        appearance=rng.uniform(-0.1, 0.1, (moments, 64)),
    )


@given(st.integers(1, 40), st.floats(0, 86400))
def test_storage_keeps_times_exactly_and_the_rest_finely(moments, start_s):
    track = made_up(moments, start_s)
    stored = Track.from_bytes(track.to_bytes())
    assert stored.version == "test-1"
    np.testing.assert_array_equal(stored.times_s, track.times_s)
    for name in (
        "boxes",
        "keypoints",
        "keypoint_errors",
        "pose",
        "confidence",
        "heading",
        "motion",
        "appearance",
    ):
        np.testing.assert_allclose(getattr(stored, name), getattr(track, name), atol=1e-3)


def test_a_track_stored_without_keypoint_errors_gets_them_from_its_confidence():
    track = replace(
        made_up(3), boxes=np.full((3, 4), 200.0), confidence=np.tile(np.linspace(0, 1, JOINTS), (3, 1))
    )
    arrays = load(track.to_bytes())
    del arrays["keypoint_errors"]
    errors = Track.from_bytes(save(arrays)).keypoint_errors
    assert (np.diff(errors) < 0).all()
    assert errors[:, -1] == pytest.approx(2.4, abs=0.01)


@given(st.integers(1, 19))
def test_a_track_cut_in_two_joins_up_again(cut):
    track = made_up(20)
    assert Track.concatenate([track[:cut], track[cut:]]).to_bytes() == track.to_bytes()


def test_versions_are_never_joined():
    with pytest.raises(ValueError, match="one version"):
        Track.concatenate([made_up(3), replace(made_up(3, 1.0), version="test-2")])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"times_s": np.array([0.0, 0.2, 0.2])}, "increasing"),
        ({"pose": np.zeros((3, JOINTS, 2))}, "pose has shape"),
        ({"motion": np.zeros((2, 32))}, "motion has shape"),
        ({"heading": np.array([0, np.nan, 0])}, "heading is not finite"),
        ({"confidence": np.full((3, JOINTS), 1.5)}, "0..1"),
    ],
)
def test_a_malformed_track_is_refused(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        replace(made_up(3), **change)


def test_mirroring_swaps_sides_and_keeps_the_tree():
    for joint, other in enumerate(MIRRORED):
        assert JOINT_NAMES[other].replace("right", "left") == JOINT_NAMES[joint].replace("right", "left")
        assert (other == joint) == ("_" not in JOINT_NAMES[joint])
        assert joint == 0 or PARENTS[other] == MIRRORED[PARENTS[joint]]
