from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.skeleton import JOINTS, PARENTS, Joint
from lab.mocap import load_takes
from lab.render.actors import Actor, animate
from lab.render.avatars import load_avatars
from lab.render.cameras import aimed
from lab.render.cast import Cast
from lab.render.geometry import about, facing, swing, unit
from lab.render.mesh import Part, join, lump
from lab.render.motion import Activity
from lab.render.places import load_photographs, random_place
from lab.render.shots import body_truth
from lab.render.stage import Stage

directions = st.integers(0, 10_000).map(lambda seed: np.random.default_rng(seed).normal(size=3))


@pytest.fixture(scope="module")
def cast(shared):
    return Cast.load(shared, "held-out")


@given(directions, directions)
def test_a_swing_is_a_rotation_from_one_direction_to_the_other(start, end):
    rotation = swing(start, end)
    np.testing.assert_allclose(rotation @ unit(start), unit(end), atol=1e-6)
    np.testing.assert_allclose(rotation @ np.cross(start, end), np.cross(start, end), atol=1e-6)
    assert np.linalg.det(rotation) == pytest.approx(1)


@pytest.mark.parametrize("barrel", [0, 0.33])
def test_a_ball_is_drawn_where_the_camera_projects_it_and_hides_one_behind(barrel):
    def ball(centre):
        mesh = join([lump(np.array(centre), np.full(3, 0.1), np.ones(3), Part.HEAD)])
        return Actor(mesh, np.eye(3, 4)[None, None], np.tile(centre, (1, JOINTS, 1)))

    near, far = ball([1.0, 1.5, 2.0]), ball([2.0, 1.5, 4.0])
    camera = aimed(np.array([[0, 1.5, 0.0]]), np.array([[0, 1, 3.0]]), barrel)
    place = random_place(np.random.default_rng(0), load_photographs(), 8)
    [canvas] = Stage(place, [far, near]).film(camera, np.array([[-1, -1, 2, 2.0]]), (400, 400))
    assert set(np.unique(canvas.labels)) == {Part.PLACE, len(Part) + Part.HEAD}
    drawn = np.argwhere(canvas.labels).mean(0)[::-1] + 0.5
    np.testing.assert_allclose(drawn, (camera.project(near.joints)[0, 0] + 1) * 200, atol=0.7)
    assert drawn[0] < 200  # looking along +Z, +X is on the left


def test_the_splits_share_no_subject_and_no_avatar(shared, cast):
    subjects = [
        {take.subject for take in load_takes(shared / "mocap", split)} for split in ("train", "held-out")
    ]
    assert not subjects[0] & subjects[1]
    trained = {avatar.name.rsplit("_", 1)[0] for avatar in load_avatars(shared / "avatars", "train", 0.2)}
    assert not trained & {avatar.name.rsplit("_", 1)[0] for avatar in cast.avatars}
    assert len(cast.suits) == 14


@pytest.mark.parametrize("activity", get_args(Activity))
def test_an_avatar_follows_the_capture_with_its_own_bones(cast, activity):
    captured = cast.repertoire.perform(np.random.default_rng(1), activity, 8)(np.arange(80) / 10)
    avatar, limbs = cast.avatars[0], np.arange(Joint.LEFT_SHOULDER, JOINTS)
    posed, parents = animate(avatar, captured).joints, np.array(PARENTS)[limbs]
    bones, wanted, rest = (
        joints[..., limbs, :] - joints[..., parents, :] for joints in (posed, captured, avatar.joints)
    )
    np.testing.assert_allclose(unit(bones), unit(wanted), atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(bones, axis=-1) / np.linalg.norm(rest, axis=-1), 1, atol=1e-4)


def test_runners_are_fast_and_a_gesture_changes_only_the_arms(cast):
    def perform(activity, **options):
        return cast.repertoire.perform(np.random.default_rng(2), activity, 8, **options)(np.arange(80) / 10)

    assert 10 * np.linalg.norm(np.diff(perform("run")[:, Joint.PELVIS], axis=0), axis=1).mean() > 1.5
    plain, waving = (
        np.linalg.norm(joints - joints[:, Joint.PELVIS, None], axis=2)
        for joints in (perform("sport"), perform("sport", gesturing=True))
    )
    changed = np.flatnonzero(np.abs(plain - waving).max(0) > 0.01)
    assert set(changed) == {Joint.LEFT_ELBOW, Joint.LEFT_WRIST, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST}


def test_the_true_pose_is_the_same_from_any_camera_and_the_heading_is_not(cast):
    actor = animate(cast.avatars[0], cast.repertoire.perform(np.random.default_rng(0), "walk", 1)([0.0, 0.1]))
    pelvis = actor.joints[:, Joint.PELVIS]
    in_front, at_their_right = (
        body_truth(actor, aimed(pelvis + 4 * about(1, facing(actor.joints) + turn)[..., 2], pelvis), 10)
        for turn in (0, -np.pi / 2)
    )
    np.testing.assert_allclose(in_front[0], at_their_right[0])
    np.testing.assert_allclose([in_front[1], at_their_right[1]], [[0, 0], [np.pi / 2] * 2], atol=1e-6)
    assert in_front[0][0, Joint.LEFT_HIP, 0] > 0
