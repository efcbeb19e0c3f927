from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossview.multiview import fuse
from crossview.multiview.fusion import with_constant_bones
from crossview.pose.normalise import across, bone_lengths
from crossview.skeleton import JOINTS, MIRRORED, Joint
from crossview.track import Track
from tests.poses import error_mm, known_poses, turned

TIMES_S, BOXING = known_poses("boxing")
TRUTH = turned(BOXING, 0.8 * TIMES_S)


def seen_from(bearing, truth=TRUTH, confidence=0.7, noise=1.0, roll=0.0):
    """A track from 4 m away at a bearing, which may change. Depth is three times as wrong as the rest."""
    rng = np.random.default_rng(int(1000 * np.abs(bearing).max()))
    before_lens = turned(truth, -bearing, pitch=0.1) @ Rotation.from_euler("z", roll).as_matrix().T
    keypoints = [300, 200] + [600, -600] * before_lens[..., :2] / (4 - before_lens[..., 2:])
    seen = turned(truth, -bearing) + noise * rng.normal(0, [0.02, 0.02, 0.06], truth.shape)
    seen[:, Joint.PELVIS] = 0
    left = across(seen)
    heading = np.arctan2(-left[:, 2], left[:, 0])
    count = len(truth)
    return Track(
        "test-1",
        TIMES_S[:count],
        np.zeros((count, 4)),
        keypoints + noise * rng.normal(0, 1.5, keypoints.shape),
        np.full((count, JOINTS), 2.0),
        turned(seen, -heading),
        np.broadcast_to(confidence, (count, JOINTS)),
        heading,
        *np.zeros((2, count, 1)),
    )


def error(*tracks):
    pose = fuse([(track, 0.0) for track in tracks]).pose
    rotation = Rotation.align_vectors(TRUTH.reshape(-1, 3), pose.reshape(-1, 3))[0]
    return error_mm(pose @ rotation.as_matrix().T, TRUTH)


THREE = [seen_from(bearing) for bearing in (0.1, 2.0, 4.3)]


def test_one_clean_view_gives_its_pose_as_the_camera_sees_it():
    even = with_constant_bones(TRUTH, np.ones(TRUTH.shape[:2]))  # the capture's arms differ by 4 cm
    fused = fuse([(seen_from(1.0, even, noise=0), 100.0)])
    assert error_mm(fused.pose, turned(even, -1.0)) < 10
    np.testing.assert_allclose(fused.times_s, 100 + TIMES_S)
    np.testing.assert_allclose(fused.confidence, 0.7)
    assert (fused.views == 1).all()


def test_three_views_are_far_better_than_one():
    single = np.mean([error(track) for track in THREE])
    assert error(*THREE) < min(20, 0.45 * single)
    fused = fuse([(track, 0.0) for track in THREE])
    assert (fused.views == 3).all()
    assert fused.confidence.mean() > 0.9
    assert np.ptp(bone_lengths(fused.pose), axis=0).max() < 1e-9


def test_pictures_correct_a_mistake_that_every_pose_shares():
    timid = [replace(track, pose=(track.pose + track.pose.mean(0)) / 2) for track in THREE]
    assert error(*timid) < 0.5 * error_mm(timid[0].pose, seen_from(0.1, noise=0).pose)


def test_no_view_is_dropped_for_a_mistake_that_every_pose_shares():
    walking = known_poses("walk")[1][: len(TRUTH)]
    tracks = [replace(track, pose=seen_from(0.0, walking).pose) for track in THREE]
    assert (fuse([(track, 0.0) for track in tracks]).views == 3).all()


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.integers(1, 3))
def test_unseen_joints_and_stray_keypoints_do_not_throw_the_pose(seed, cameras):
    rng, tracks = np.random.default_rng(seed), []
    for track in THREE[:cameras]:
        confidence = track.confidence * (rng.random(track.confidence.shape) < 0.7)
        keypoints = track.keypoints + rng.normal(0, 8, track.keypoints.shape)
        tracks.append(replace(track, confidence=confidence, keypoints=keypoints))
    assert error(*tracks) < 130


def test_left_and_right_swapped_in_one_picture_are_put_back():
    keypoints = THREE[0].keypoints.copy()
    keypoints[10:30] = keypoints[10:30, MIRRORED]
    assert error(replace(THREE[0], keypoints=keypoints), THREE[1]) < 1.1 * error(*THREE[:2])


def test_a_picture_counts_by_the_errors_that_it_admits_to():
    noise = np.random.default_rng(0).normal(0, 7, THREE[0].keypoints.shape)
    blurred = replace(THREE[0], keypoints=THREE[0].keypoints + noise)
    honest = replace(blurred, keypoint_errors=5 * blurred.keypoint_errors)
    assert error(honest, *THREE[1:]) < 0.85 * error(blurred, *THREE[1:])


def test_a_camera_may_be_rolled():
    assert error(seen_from(0.1, roll=0.6), *THREE[1:]) < 1.1 * error(*THREE)


def test_a_view_whose_keypoints_say_nothing_still_counts_by_its_pose():
    flat = [replace(track, keypoints=0 * track.keypoints) for track in THREE]
    assert error(*flat) < 35


def test_cameras_may_move():
    moving = [seen_from(0.1 + 0.4 * TIMES_S), seen_from(2.0 - 0.4 * TIMES_S), THREE[2]]
    assert error(*moving) < 25


@pytest.mark.parametrize("place", [0, 3])
def test_a_view_of_someone_else_is_dropped(place):
    tracks = THREE.copy()
    tracks.insert(place, seen_from(1.0, known_poses("walk")[1]))
    assert fuse([(track, 0.0) for track in tracks]).views.max() == 3
    assert error(*tracks) < 1.1 * error(*THREE)


def test_of_two_views_that_disagree_the_more_confident_stays():
    stranger = seen_from(1.0, known_poses("walk")[1], confidence=0.4)
    assert error(stranger, THREE[0]) < 1.1 * error(THREE[0])


def test_a_joint_comes_from_the_views_that_see_it():
    hidden = np.arange(JOINTS) == Joint.LEFT_WRIST
    blind = seen_from(1.0, confidence=0.9 * ~hidden)
    wrong = replace(blind, pose=blind.pose + hidden[:, None])
    assert error(wrong, THREE[0]) == pytest.approx(error(blind, THREE[0]), abs=0.5)
    assert not fuse([(blind, 0.0)]).confidence[:, hidden].any()


def test_times_that_nobody_saw_are_left_out_however_long():
    year_s = 365 * 86400.0
    fused = fuse([(THREE[0][np.r_[:10, 20:30]], 0.0), (THREE[1][:25], 0.0), (THREE[2][:2], year_s)])
    np.testing.assert_allclose(fused.times_s, np.r_[TIMES_S[:30], year_s + TIMES_S[:2]], rtol=0, atol=1e-6)
    assert fused.views.tolist() == [2] * 10 + [1] * 10 + [2] * 5 + [1] * 7


def test_the_pose_does_not_jump_when_one_camera_hands_over_to_another():
    assert error(THREE[0][:25], THREE[1][15:]) < 1.05 * error(THREE[0])


def test_clips_that_start_at_different_times_and_rates_line_up():
    late = replace(THREE[1], times_s=TIMES_S + 7.0)[::2]
    fused = fuse([(THREE[0], 50.0), (late, 43.0)])
    assert len(fused.times_s) == len(TIMES_S)
    assert (fused.views == 2).all()


def test_no_tracks_and_unseen_tracks_give_nothing():
    assert fuse([]).pose.shape == fuse([(seen_from(0.0, confidence=0.0), 0.0)]).pose.shape == (0, JOINTS, 3)
    assert fuse([(THREE[0][:1], 0.03)]).views.tolist() == [1]
