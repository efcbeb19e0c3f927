"""The fast paths against the plain equations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossview.matching import Gallery, Placed, Signature, compare
from crossview.matching.correlation import correlate, correlate_fully, correlate_nearby, transform
from crossview.matching.distances import appearance_distance, motion_distance, pose_distance
from crossview.matching.signature import RATE_HZ, STEP_S
from crossview.vectors import directions
from tests.actors import CALIBRATION, Actor

quick = settings(max_examples=25)


def test_compare_gives_the_plain_equations():
    one, other = (Actor(seed).track(fps=RATE_HZ, weight=weight) for seed, weight in ((1, 0.9), (2, 0.5)))
    found = compare(Placed(Signature.of(one), "a", 0), [Placed(Signature.of(other), "b", 7)], align="start")
    distances, weights = zip(
        motion_distance(one.motion, other.motion),
        appearance_distance(one.appearance, other.appearance),
        pose_distance(one.pose, one.confidence, other.pose, other.confidence),
        strict=True,
    )
    assert found.distances[0] == pytest.approx(distances, rel=1e-3)
    assert found.evidence_s[0] == pytest.approx(np.array(weights) * STEP_S, rel=1e-3)
    assert found.overlap_s[0] == pytest.approx(4)


@quick
@given(st.lists(st.integers(1, 150), min_size=2, max_size=6))
def test_transforms_give_the_direct_sums(sizes):
    one, *others = (np.random.default_rng(size).normal(size=(size, 5)).astype(np.float32) for size in sizes)
    done = []
    for batch, agreement, weight in correlate_fully(one, transform(others)):
        for row, index in enumerate(batch):
            direct = correlate(one, others[index], np.arange(agreement.shape[1]) + 1 - len(one))
            np.testing.assert_allclose([agreement[row], weight[row]], direct, atol=1e-3)
        done += list(batch)
    assert sorted(done) == list(range(len(others)))


@quick
@given(st.integers(0, 200))
def test_nearby_lags_give_the_direct_sums_of_each_block(size):
    one, other = np.random.default_rng(size).normal(size=(2, size, 5)).astype(np.float32)
    lags, *sums = correlate_nearby(one, other)
    direct = [correlate(one[at : at + 64], other[at : at + 64], lags) for at in range(0, size + 1, 64)]
    np.testing.assert_allclose(sums, np.sum(direct, 0), atol=1e-3)


def test_agreeing_a_stride_later_too_counts_for_less():
    track = Actor(1).track(fps=RATE_HZ, noise=0)
    steady = replace(track, motion=track.motion[np.arange(len(track)) % RATE_HZ])
    once, every_second = (
        compare(each, [each], align="start", calibration=CALIBRATION).distances[0, 0]
        for each in (Placed(Signature.of(seen), "a", 0) for seen in (track, steady))
    )
    shared_s = 3 * 0.9**2
    assert (once, every_second) == pytest.approx((0, 0.4 * 0.7 * shared_s / (shared_s + 0.75)), abs=0.01)


@quick
@given(st.lists(st.tuples(st.floats(0, 6), st.floats(0.05, 5)), min_size=2, max_size=6))
def test_the_tape_gives_each_pairs_motion_distance(spans):
    probe, *others = (Actor(at).seen("a", start, start + long) for at, (start, long) in enumerate(spans))
    shared = [probe.signature.beside(other.signature, 0) for other in others]
    exact = [motion_distance(own.motion, theirs.motion) for own, theirs in shared]
    found = Gallery(others).motion_from_start(probe.signature)
    np.testing.assert_allclose(np.transpose(found), np.multiply(exact, [1, STEP_S]), atol=1e-4)


def test_agreeing_in_what_everyone_does_counts_for_less():
    def walker(seed, camera, ordinary):
        track = Actor(seed).track(view=ord(camera))
        motion = 0.9 * directions(track.motion + ordinary * np.eye(32)[0])
        return Placed(Signature.of(replace(track, motion=motion)), camera, 0)

    gallery = [walker(seed, "b", ordinary=seed > 0) for seed in range(40)]
    probes = [walker(seed, "a", ordinary=seed > 0) for seed in range(2)]
    alone = [compare(probes[at], [gallery[at]], align="start").distances[0, 0] for at in range(2)]
    among_all = [compare(probes[at], gallery, align="start").distances[at, 0] for at in range(2)]
    assert among_all[0] < alone[1] < min(alone[0], among_all[1])


@quick
@given(st.floats(0, 20), st.sampled_from([10, 12.5, 15, 30]), st.sampled_from(["motion", "pose"]))
def test_search_places_a_probe_finer_than_the_grid(start_s, fps, cue):
    probe = Actor(1).seen("a", start_s + 0.5, start_s + 4, clip_start_s=start_s, fps=fps)
    found = compare(probe, [Actor(1).seen("b", 1, 25)], align="search", cues=[cue], calibration=CALIBRATION)
    assert found.shift_s[0] == pytest.approx(start_s, abs=1 / 60)


@quick
@given(st.floats(-0.12, 0.12), st.floats(0, 2))
def test_clock_forgives_a_few_frames(error_s, start_s):
    probe = Actor(1).seen("a", 2, 6, clip_start_s=start_s, clock_error_s=error_s)
    found = compare(probe, [Actor(1).seen("b", 3, 9)], align="clock", calibration=CALIBRATION)
    assert found.shift_s[0] == pytest.approx(start_s, abs=1 / 50)
    assert found.distances[0, 0] < 0.12


@quick
@given(
    st.lists(st.tuples(st.floats(0, 8), st.floats(0.2, 4), st.floats(-0.3, 0.3)), min_size=2, max_size=5),
    st.sampled_from(["motion", "pose"]),
)
def test_each_clock_is_forgiven_by_itself(spans, cue):
    probe = Actor(1).seen("a", 3, 6)
    others = [Actor(1).seen("b", at_s, at_s + for_s, clock_error_s=error_s) for at_s, for_s, error_s in spans]
    together = compare(probe, others, align="clock", cues=[cue], calibration=CALIBRATION)
    for row, other in enumerate(others):
        alone = compare(probe, [other], align="clock", cues=[cue], calibration=CALIBRATION)
        assert (together.shift_s[row], together.toll[row]) == pytest.approx((*alone.shift_s, *alone.toll))
        if other.enters_s > probe.leaves_s + 0.3 or other.leaves_s < probe.enters_s - 0.3:
            assert together.shift_s[row] == probe.start_s - other.start_s
            assert not together.evidence_s[row].any()


@pytest.mark.parametrize("align", ["start", "search"])
def test_a_shortlist_keeps_the_nearest(align):
    gallery = Gallery(Actor(seed, kit=0).seen("b", noise=1.5) for seed in range(60))
    for seed in range(5):
        probe = Actor(seed, kit=0).seen("a", noise=1.5)
        whole, short = (compare(probe, gallery, align=align, shortlist=size) for size in (None, 6))
        nearest = [
            each.index[CALIBRATION.fuse(each.distances, each.evidence_s).argmin()] for each in (whole, short)
        ]
        assert (nearest, len(short.index)) == ([seed, seed], 6)


def test_a_gap_carries_no_weight():
    track = Actor(1).track(0, 6)
    gapped = Placed(Signature.of(track[(track.times_s < 2) | (track.times_s > 4)]), "a", 0)
    found = compare(gapped, [Actor(1).seen("b", 0, 6), Actor(1).seen("b", 2.3, 3.7)], align="clock")
    assert found.overlap_s == pytest.approx([4, 0], abs=0.2)
    assert list(found.evidence_s[1] > 0) == [False, True, False]


def test_a_missing_joint_does_not_bend_its_neighbours_in_time():
    track = Actor(1).track(fps=10, noise=0)
    missing = np.arange(len(track)) % 5 == 0
    broken = replace(
        track, pose=track.pose + 50 * missing[:, None, None], confidence=track.confidence * ~missing[:, None]
    )
    found = compare(
        Placed(Signature.of(broken), "a", 0), [Placed(Signature.of(track), "b", 0)], align="start"
    )
    assert found.distances[0, 2] < 0.02


def test_versions_are_never_mixed():
    newer = Placed(Signature.of(replace(Actor(1).track(), version="learned-999")), "a", 0)
    with pytest.raises(ValueError, match="cannot be compared"):
        compare(newer, [Actor(1).seen("b")], align="clock")
