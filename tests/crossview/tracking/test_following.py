"""Camera motion, key frames, linking and smoothing together, where the truth is exact."""

import numpy as np
import pytest

from crossview.tracking.boxes import centres
from crossview.tracking.linking import Chain
from crossview.tracking.paths import distinct_paths

DARK, RED, PALE = (40, 40, 50), (170, 40, 40), (220, 220, 210)
STEPS = np.arange(75)
STILL = np.zeros(75)
SHAKE = 60 * np.sin(STEPS / 4) + np.random.default_rng(0).normal(0, 4, 75)


def test_the_cameras_turn_is_measured_whatever_people_do(world):
    scene = world([(RED, 100 + 4.0 * STEPS, 80)], SHAKE)
    moved = scene.footage().camera.displacements(np.array([[240.0, 135]]), np.array([30]))[:, 0]
    np.testing.assert_allclose(np.diff(moved[:, 0]), -np.diff(SHAKE.round()), atol=0.6)
    np.testing.assert_allclose(moved[:, 1], 0, atol=1.5)


@pytest.mark.parametrize("pan", [STILL, SHAKE], ids=["fixed", "shaking"])
def test_two_in_one_kit_keep_their_tracks_when_one_passes_behind(world, pan):
    scene = world([(DARK, 340 - 3.0 * STEPS, 70), (DARK, 110 + 3.0 * STEPS, 90)], pan)
    people = scene.tracked()
    assert [len(path.moments) for person in people for path in person] == [75, 75]
    figures, worst = zip(*map(scene.figure_in, people), strict=True)
    assert set(figures) == {0, 1}
    assert min(worst) > 0.7


def test_the_window_holds_a_person_steady_while_the_camera_shakes(world):
    scene = world([(RED, 150 + 2.0 * STEPS, 80)], SHAKE)
    [[path]] = scene.tracked()
    offsets = centres(path.windows) - centres(scene.boxes[0])
    assert np.abs(np.diff(SHAKE)).max() > 20
    assert np.abs(np.diff(offsets, axis=0)).max() < 1.5


def test_someone_lost_in_a_head_turn_is_found_again_with_a_gap(world):
    turn = np.interp(STEPS, [25, 33, 37, 45], [0, 260, 260, 0])
    scene = world([(RED, 120 + 0.5 * STEPS, 80), (RED, 400 + STILL, 80)], turn)
    people = {scene.figure_in(person)[0]: person for person in scene.tracked()}
    before, after = people[0]
    assert (before.moments[0], after.moments[-1], len(people)) == (0, 74, 2)
    assert before.moments[-1] < 32 < 38 < after.moments[0]


def test_a_track_splits_where_one_person_takes_anothers_place(world):
    walk = 100 + 2.0 * STEPS
    scene = world(
        [(DARK, np.where(STEPS < 40, walk, -999), 80), (PALE, np.where(STEPS < 40, -999, walk), 80)], STILL
    )
    (first,), (second,) = scene.tracked()
    assert first.moments[0] == 0 < first.moments[-1] < second.moments[0] < second.moments[-1] == 74
    assert abs(second.moments[0] - 40) <= 2


def test_key_frames_are_sparse_except_where_someone_comes_or_goes(world):
    scene = world([(DARK, 300 + STEPS, 70), (RED, 3.0 * STEPS - 130, 90)], STILL)
    keys = np.array(list(scene.footage().keys))
    steps = np.diff(keys)
    assert steps[keys[1:] >= 39][0] <= 2  # the moment when enough of the second is in the frame
    assert steps[(keys[1:] < 30) | (keys[1:] > 45)].min() >= 8


@pytest.mark.parametrize("moments", [1, 2, 3])
def test_the_shortest_clips_are_tracked(world, moments):
    [[path]] = world([(RED, np.full(moments, 200.0), 80)], np.zeros(moments)).tracked()
    np.testing.assert_allclose(path.boxes, [[200, 80, 40, 110]] * moments, atol=3)


def test_an_empty_view_has_nobody(world):
    assert world([], SHAKE).tracked() == []


def test_someone_hidden_for_long_is_not_boxed_meanwhile(world):
    hidden = (STEPS >= 22) & (STEPS < 52)
    scene = world([(RED, np.where(hidden, -999, 200 + 0.3 * STEPS), 80), (DARK, 60 + STILL, 90)], STILL)
    before, after = {scene.figure_in(person)[0]: person for person in scene.tracked()}[0]
    assert (before.moments[0], after.moments[-1]) == (0, 74)
    assert before.moments[-1] < 25 < 49 < after.moments[0]


def test_a_stray_sighting_of_someone_already_tracked_is_not_a_second_person(world):
    footage = world([(DARK, 300 + STEPS, 70), (RED, 60 + STEPS, 90)], STILL).footage()
    links = [(moment, 0) for moment in footage.keys]
    stray, _ = links.pop(4)
    chains = [Chain(footage, tuple(part)) for part in (links, [(stray, 0)], [(stray, 1)])]
    [whole], [other] = distinct_paths(chains)
    assert len(whole.moments) == 75
    assert other.boxes[:, 0].max() < 150
