import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

from crossview import matching
from crossview.matching import Placed, Signature
from crossview.matching.probability import posterior, unclaimed
from tests.actors import CALIBRATION, Actor

rank = partial(matching.rank, calibration=CALIBRATION)
ALIGNS = ["clock", "start", "search"]
TEAM = [Actor(seed, kit=0) for seed in range(6)]


@pytest.mark.parametrize("align", ALIGNS)
def test_one_of_a_team_is_found_by_how_they_move(align):
    ranking = rank(TEAM[3].seen("a"), [actor.seen("b") for actor in TEAM], align=align)
    best, *others = ranking.matches
    assert (ranking.outcome, best.index, best.decision) == ("match", 3, "match")
    assert (best.offset_s, best.overlap_s) == pytest.approx((0, 4), abs=0.1)
    assert [other.decision for other in others] == ["no_match"] * 5
    assert [m.distance for m in ranking.matches] == sorted(m.distance for m in ranking.matches)
    motion, appearance, pose = best.distances.values()
    assert best.distance == pytest.approx(motion + 0.4 * appearance + 2.4 * pose)


@pytest.mark.parametrize("align", ALIGNS)
def test_an_absent_probe_is_not_the_nearest_stranger(align):
    assert rank(TEAM[0].seen("a"), [actor.seen("b") for actor in TEAM[1:]], align=align).outcome == "no_match"


@pytest.mark.parametrize("align", ALIGNS)
def test_the_same_person_at_another_time_is_no_match(align):
    later = Actor(1).seen("b", 60, 64, clip_start_s=60, clock_error_s=-60)
    assert rank(Actor(1).seen("a"), [later], align=align).outcome == "no_match"


def test_appearance_alone_ignores_time_and_never_matches():
    gallery = [Actor(seed).seen("b", 60, 64) for seed in range(3)]
    ranking = rank(Actor(1).seen("a"), gallery, align="clock", cues=["appearance"])
    best = ranking.matches[0]
    assert (ranking.outcome, best.index) == ("uncertain", 1)
    assert (best.distances["motion"], best.distances["pose"]) == (None, None)


def test_only_other_cameras_at_the_same_time_are_candidates():
    gallery = [Actor(1).seen("a"), Actor(1).seen("b", 10, 14), Actor(1).seen("c"), Actor(1).seen("d")]
    matches = rank(Actor(1).seen("a"), gallery, align="clock").matches
    assert {(match.index, match.decision) for match in matches} == {(2, "match"), (3, "match")}


@pytest.mark.parametrize("align", ALIGNS)
def test_tracks_that_follow_one_another_can_both_match(align):
    gallery = [Actor(1).seen("b", 0, 4), Actor(1).seen("b", 5, 9)]
    assert [m.decision for m in rank(Actor(1).seen("a", 0, 9), gallery, align=align).matches] == ["match"] * 2


def test_two_people_in_step_share_the_probability():
    twins = [Actor(1).seen("b"), Actor(1).seen("b")]
    ranking = rank(Actor(1).seen("a"), twins, align="clock")
    assert ranking.outcome == "uncertain"
    assert [match.probability for match in ranking.matches] == pytest.approx([0.5, 0.5], abs=0.01)


def test_search_places_the_probe_in_scene_time():
    probe = Actor(1).seen("a", 1007, 1011, clip_start_s=1007, clock_error_s=-1007)
    (match,) = rank(probe, [Actor(1).seen("b", 1002, 1030, clip_start_s=1000)], align="search").matches
    assert (match.offset_s, match.start_s) == pytest.approx((7, 1007), abs=0.02)


def test_a_searched_offset_pays_for_the_offsets_tried():
    probe, gallery = Actor(1).seen("a", noise=1.9), [Actor(1).seen("b", 0, 60, noise=1.9)]
    clock, searched = (rank(probe, gallery, align=a, cues=["motion"]).matches[0] for a in ("clock", "search"))
    assert searched.distance == pytest.approx(clock.distance, abs=0.02)
    assert searched.probability < clock.probability / 3


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (Actor(1).seen("b", 9, 12), "same time"),
        (Actor(1).seen("b", 3.8, 8), "s at most"),
        (Actor(1).seen("b", weight=0.01), "made out"),
    ],
)
def test_too_little_evidence_says_why(candidate, reason):
    ranking = rank(Actor(1).seen("a"), [candidate], align="clock")
    assert ranking.outcome == "too_little_evidence"
    assert reason in ranking.reason


def test_a_barely_seen_track_is_close_to_nothing():
    probe = Actor(1).seen("a")
    ghost = Placed(Signature.of(Actor(1).track(view=ord("a"), weight=0.01)), "b", 0)
    assert rank(probe, [ghost, Actor(1).seen("b", noise=1)], align="clock").matches[0].index == 1


def test_a_cue_that_cannot_be_measured_is_null():
    track = Actor(1).track()
    legless = Placed(Signature.of(replace(track, confidence=0 * track.confidence)), "b", 0)
    (match,) = rank(Actor(1).seen("a"), [legless], align="clock").matches
    assert (match.decision, match.distances["pose"], match.support["pose"]) == (
        "match",
        None,
        pytest.approx(0),
    )


def test_rivals_explain_candidates_away():
    probe = TEAM[0].seen("a", weight=0.02)
    gallery = [TEAM[0].seen("b", weight=0.02), TEAM[1].seen("b"), TEAM[2].seen("b")]
    alone, helped = (
        {m.index: m.probability for m in rank(probe, gallery, align="clock", rivals=rivals).matches}
        for rivals in ([], [TEAM[1].seen("a", weight=0.9), TEAM[2].seen("a", weight=0.9)])
    )
    assert alone[1] > 0.1 > 0.001 > helped[1]
    assert helped[0] > 1.2 * alone[0]


def glimpsed(cues=matching.CUES, witness=()):
    """What is said of a poor half-second look at the probe's person, beside a team in one kit."""
    gallery = [TEAM[0].seen("b", 2, 2.5, noise=1, weight=0.5), *(a.seen("b") for a in TEAM[1:]), *witness]
    matches = rank(TEAM[0].seen("a"), gallery, align="clock", cues=cues).matches
    return next(match for match in matches if match.index == 0)


def test_a_third_camera_settles_a_glimpse():
    assert (glimpsed().decision, glimpsed(witness=[TEAM[0].seen("c")]).decision) == ("uncertain", "match")


def test_a_witness_speaks_only_through_the_cues_asked_for():
    track = TEAM[0].track(view=ord("c"))
    posed = [Placed(Signature.of(replace(track, motion=0 * track.motion)), "c", 0)]
    cues = ["motion", "appearance"]
    assert glimpsed(witness=posed).probability > glimpsed().probability + 0.01
    assert glimpsed(cues, posed).probability == pytest.approx(glimpsed(cues).probability, abs=0.005)


@pytest.mark.parametrize("witness", [TEAM[1].seen("c"), TEAM[0].seen("c", 0, 1.5)], ids=["lookalike", "gone"])
def test_a_witness_must_move_in_step_with_both(witness):
    assert glimpsed(witness=[witness]).probability == pytest.approx(glimpsed().probability, abs=0.01)


def test_two_by_two_posteriors_are_exact():
    odds = np.array([[900.0, 300], [500, 40]])
    worlds = {pair: odds[0, pair[0]] ** (pair[0] >= 0) * odds[1, pair[1]] ** (pair[1] >= 0)
              for pair in product((-1, 0, 1), repeat=2) if pair[0] != pair[1] or pair[0] < 0}  # fmt: skip
    exact = [sum(w for pair, w in worlds.items() if pair[0] == at) / sum(worlds.values()) for at in (0, 1)]
    excludes = ~np.eye(2, dtype=bool)
    assert posterior(odds[0] * unclaimed(odds[1:], excludes), excludes, np.zeros(2)) == pytest.approx(exact)


def test_rivals_reveal_a_cameras_colour_cast():
    cast = np.full(64, 0.15)
    own, gallery = ([Actor(s).seen(c, cast=by) for s in range(24)] for c, by in (("a", cast), ("b", 0.0)))
    alone, helped = (
        rank(own[0], gallery, align="clock", rivals=rivals).matches[0].distances["appearance"]
        for rivals in ([], own[1:])
    )
    assert helped < alone / 2


@pytest.mark.parametrize("align", ["clock", "search"])
def test_a_join_between_chapters_loses_no_evidence(align):
    chapters = [Actor(1).seen("b", 9, 10), Actor(1).seen("b", 10, 11, clip_start_s=10)]
    whole, probe = Actor(1).seen("b", 9, 11), Actor(1).seen("a", 8, 12)
    (expected,) = rank(probe, [whole], align=align).matches
    for match in rank(probe, chapters, align=align).matches:
        assert (match.distance, match.overlap_s) == pytest.approx((expected.distance, 2), abs=0.08)
    (backwards,) = rank(chapters[0], [probe], align=align, rivals=chapters[1:]).matches
    assert backwards.overlap_s == pytest.approx(2, abs=0.15)


def test_someone_else_after_the_join_is_not_pooled():
    chapters = [TEAM[1].seen("b", 8, 10), TEAM[2].seen("b", 10, 12, clip_start_s=10)]
    matches = rank(TEAM[1].seen("a", 8, 12), chapters, align="clock").matches
    assert [(match.index, match.decision) for match in matches] == [(0, "match"), (1, "no_match")]


def test_a_person_is_matched_on_all_of_their_tracks():
    parts, gallery = [Actor(1).seen("a", 0, 1), Actor(1).seen("c", 5, 6)], [Actor(1).seen("b", 0, 6)]
    one, both = (rank(probe, gallery, align="clock").matches[0] for probe in (parts[0], parts))
    assert both.overlap_s == pytest.approx(2 * one.overlap_s, abs=0.15)
    assert both.distance < one.distance


@pytest.mark.parametrize("align", ALIGNS)
@pytest.mark.parametrize("cues", [["motion"], ["pose"], matching.CUES])
def test_a_single_blank_moment_is_answered(align, cues):
    blank = Actor(1).seen("a", 1, 1.01, weight=0)
    for probe, gallery in ((blank, [Actor(1).seen("b")]), (Actor(1).seen("b"), [blank]), (blank, [])):
        assert rank(probe, gallery, align=align, cues=cues).outcome == "too_little_evidence"


def test_matching_loads_no_network_or_decoder():
    code = "import sys, crossview.matching; print({'torch', 'av', 'openvino'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
