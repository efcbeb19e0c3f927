from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from crossview.matching import Placed, Signature, find_people
from crossview.matching.people import NOBODY, Roster, regroup
from crossview.matching.probability import HANDOVER_S
from crossview.track import Track
from tests.actors import CALIBRATION, Actor

TEAM = [Actor(seed, kit=0) for seed in range(4)]


def groups(people):
    return sorted(np.flatnonzero(people == person).tolist() for person in np.unique(people))


def update(tracks, people=(), stale=(), **verdicts):
    """Regroup a scene whose first tracks already have `people`. Also returns what was loaded."""
    roster, loaded = Roster.of(tracks), set()
    roster.people[: len(people)] = people
    roster.stale[: len(people)] = False
    roster.stale[list(stale)] = True

    def load(wanted):
        loaded.update(wanted)
        return [tracks[at] for at in wanted]

    changes = list(regroup(roster, load, calibration=CALIBRATION, **verdicts))
    return roster.people, changes, loaded


def test_a_team_in_one_kit_is_joined_over_three_cameras():
    tracks = [actor.seen(camera) for camera in "abc" for actor in TEAM]
    assert groups(find_people(tracks, CALIBRATION)) == [[at, at + 4, at + 8] for at in range(4)]


def test_another_camera_bridges_a_gap():
    spans = ("a", 0, 4), ("a", 8, 12), ("b", 2, 10)
    tracks = [actor.seen(*span) for actor in TEAM for span in spans]
    assert groups(find_people(tracks, CALIBRATION)) == [[at, at + 1, at + 2] for at in range(0, 12, 3)]


def test_looks_bridge_a_gap_unless_everyone_looks_alike():
    def scene(actors):
        return [actor.seen("a", start, start + 4) for start in (0, 500) for actor in actors]

    distinct = [Actor(seed) for seed in range(4)]
    assert groups(find_people(scene(distinct), CALIBRATION)) == [[at, at + 4] for at in range(4)]
    assert len(groups(find_people(scene(TEAM), CALIBRATION))) == 8


def test_a_join_between_chapters_keeps_a_team_apart_and_whole():
    tracks = [actor.seen("a", start, start + 10, clip_start_s=start) for start in (0, 10) for actor in TEAM]
    assert groups(find_people(tracks, CALIBRATION)) == [[at, at + 4] for at in range(4)]


def test_twins_in_step_are_left_to_a_reviewer():
    people, (change,), _ = update([Actor(1).seen("a"), Actor(1).seen("b"), Actor(1).seen("b")])
    (doubt,) = change.doubts
    assert len(groups(people)) == 3
    assert (min(doubt.one, doubt.other), round(doubt.probability, 1)) == (0, 0.5)


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.integers(1, 12)), max_size=12))
def test_one_camera_never_sees_a_person_twice_at_once(spans):
    tracks = [Actor(1).seen(camera, 12 * start, 12 * (start + long), fps=5) for camera, start, long in spans]
    people = find_people(tracks, CALIBRATION)
    assert NOBODY not in people
    for (one, person), (other, other_person) in combinations(zip(tracks, people, strict=True), 2):
        shared_s = min(one.leaves_s, other.leaves_s) - max(one.enters_s, other.enters_s)
        assert one.camera != other.camera or person != other_person or shared_s <= HANDOVER_S


def relay(seconds):
    """The team, seen by two cameras in tracks that hand over to one another."""
    spans = [("ab"[at % 2], start, start + 30) for at, start in enumerate(range(0, seconds, 20))]
    return [actor.seen(*span, fps=10) for span in spans for actor in TEAM]


def test_people_last_through_a_scene_of_many_stretches():
    tracks = relay(400)
    assert groups(find_people(tracks, CALIBRATION)) == [list(range(at, len(tracks), 4)) for at in range(4)]


def test_new_tracks_keep_the_ids_and_load_only_their_stretch():
    tracks = relay(400)
    before = find_people(tracks[:-4], CALIBRATION)
    people, (change,), loaded = update(tracks, before)
    assert people.tolist() == [*before, *before[:4]]
    assert (change.merged, change.split) == ({}, {})
    assert len(loaded) <= len(tracks) / 4


def test_a_bridge_merges_the_newer_person_into_the_older():
    tracks = [actor.seen(*span) for span in (("a", 0, 4), ("a", 8, 12), ("b", 2, 10)) for actor in TEAM]
    people, (change,), _ = update(tracks, range(8))
    assert people.tolist() == [0, 1, 2, 3] * 3
    assert change.merged == {4: 0, 5: 1, 6: 2, 7: 3}


def test_a_rejection_splits_a_person():
    tracks = [Actor(1).seen("a", noise=1), Actor(1).seen("b"), Actor(1).seen("c")]
    people, (change,), _ = update(tracks, [0, 0, 0], stale=[0], rejected=[(0, 1)])
    assert (people.tolist(), change.split) == ([1, 0, 0], {1: 0})


def test_verdicts_hold_however_far_apart_the_tracks_are():
    tracks = [Actor(1).seen("a"), Actor(1).seen("a", 900, 904), Actor(2).seen("b", 2000, 2004)]
    assert groups(update(tracks)[0]) == [[0, 1], [2]]
    assert groups(update(tracks, rejected=[(0, 1)], confirmed=[(2, 0)])[0]) == [[0, 2], [1]]


def test_confirmations_cannot_put_one_person_twice_in_a_camera():
    tracks = [TEAM[0].seen("a"), TEAM[1].seen("b"), TEAM[2].seen("b")]
    people, (change,), _ = update(tracks, confirmed=[(0, 1), (0, 2)])
    assert groups(people) == [[0, 1], [2]]
    np.testing.assert_equal(change.probability, [1, 1, np.nan])


def test_a_crowd_is_joined_though_most_pairs_get_only_a_glance():
    crowd = [Actor(seed, kit=0) for seed in range(60)]
    tracks = [actor.seen(c, clock_error_s=by) for c, by in (("a", 0), ("b", 0.13)) for actor in crowd]
    assert groups(find_people(tracks, CALIBRATION)) == [[at, at + 60] for at in range(60)]


def test_someone_lost_for_a_moment_is_known_by_where_they_reappear():
    apart = [Actor(seed, kit=0) for seed in (0, 10)]
    tracks = [actor.seen("a", start, start + 4) for start in (0, 4.1) for actor in apart]
    assert groups(find_people(tracks, CALIBRATION)) == [[0, 2], [1, 3]]


def switched():
    """Two people, all but cut in two by a first track that passes from the one to the other at 10 s."""
    one, other = Actor(1), Actor(2)
    impure = Signature.of(Track.concatenate([one.track(0, 10), other.track(10, 11)]))
    before = [one.seen(camera, 0, 9) for camera in "bcd"]
    after = [one.seen(camera, 10, 19) for camera in "abc"]
    return [Placed(impure, "a", 0), *before, *after, *(other.seen(camera, 12, 19) for camera in "abc")]


def test_a_track_that_holds_two_people_does_not_keep_one_of_them_in_halves():
    assert groups(find_people(switched(), CALIBRATION)) == [[0], [1, 2, 3, 4, 5, 6], [7, 8, 9]]


def test_a_confirmed_track_is_never_put_out():
    people, *_ = update(switched(), confirmed=[(0, 1), (4, 5)])
    assert groups(people) == [[0, 1, 2, 3], [4, 5, 6], [7, 8, 9]]


def test_small_differences_within_one_kit_bridge_a_gap():
    details = 0.04 * np.random.default_rng(0).normal(size=(len(TEAM), 64))
    tracks = [
        actor.seen(camera, start, start + 4, cast=detail)
        for start in (0, 500)
        for camera in "ab"
        for actor, detail in zip(TEAM, details, strict=True)
    ]
    assert groups(find_people(tracks, CALIBRATION)) == [list(range(at, 16, 4)) for at in range(4)]
