import numpy as np
import pytest

from crossview.pose.dictionary import Dictionary
from crossview.pose.lifting import lift, masked_residual
from crossview.pose.normalise import normalise
from crossview.pose.settings import PoseSettings
from crossview.skeleton import JOINTS, Joint
from tests.poses import ACTIONS, error_mm, known_poses, turned

DICTIONARY = Dictionary.load()
LEGS = [Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.LEFT_TOE, Joint.RIGHT_ANKLE, Joint.RIGHT_TOE]


def lifted(joints, times_s, visible=None, **settings):
    visible = np.ones(joints.shape[:2], bool) if visible is None else visible
    seen = lift(joints, visible, times_s, DICTIONARY, PoseSettings(**settings))
    return normalise(seen, DICTIONARY.lengths)


def filmed(action, yaw, noise_m=0.01):
    times_s, pose = known_poses(action)
    seen = turned(pose, yaw, pitch=0.2)
    joints = seen[..., :2] + [3.0, -1.0] + np.random.default_rng(0).normal(0, noise_m, (len(seen), JOINTS, 2))
    return times_s, joints, *normalise(seen, DICTIONARY.lengths)


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("yaw", [0.3, 1.7, 3.0, -1.9])
def test_known_poses_come_back_from_their_projections(action, yaw):
    times_s, joints, truth, true_heading = filmed(action, yaw)
    pose, heading = lifted(joints, times_s)
    assert error_mm(pose, truth) < min(95, 0.75 * error_mm(DICTIONARY.basis[0], truth))
    assert np.abs(np.angle(np.exp(1j * (heading - true_heading)))).mean() < 0.25


@pytest.mark.parametrize("action", ACTIONS)
def test_the_mask_keeps_false_joints_from_bending_the_rest(action):
    times_s, joints, truth, _ = filmed(action, 0.8)
    visible = np.ones(joints.shape[:2], bool)
    visible[:, LEGS] = False
    joints[:, LEGS] = joints[:, :1] + np.random.default_rng(1).uniform(-0.5, 0.5, joints[:, LEGS].shape)
    masked, unmasked = lifted(joints, times_s, visible)[0], lifted(joints, times_s)[0]
    assert error_mm(masked[visible], truth[visible]) < 0.8 * error_mm(unmasked[visible], truth[visible])


def test_where_a_missing_joint_lies_changes_nothing():
    times_s, joints, *_ = filmed("walk", 1.0)
    visible = np.random.default_rng(2).random(joints.shape[:2]) > 0.3
    moved = np.where(visible[..., None], joints, 50.0)
    np.testing.assert_allclose(lifted(moved, times_s, visible)[0], lifted(joints, times_s, visible)[0])


def test_the_temporal_prior_steadies_noisy_joints():
    times_s, joints, truth, _ = filmed("wash", 1.0, noise_m=0.04)
    alone = lifted(joints, times_s * 1e4)[0]
    assert error_mm(lifted(joints, times_s)[0], truth) < 0.95 * error_mm(alone, truth)


@pytest.mark.parametrize("size", [0.6, 1.5])
def test_the_size_in_the_picture_hardly_matters(size):
    times_s, joints, truth, _ = filmed("walk", 1.0)
    assert error_mm(lifted(size * joints, times_s)[0], truth) < 70


@pytest.mark.parametrize("moments", [1, 5])
def test_with_nothing_visible_the_pose_is_the_mean(moments):
    nothing = np.zeros((moments, JOINTS), bool)
    pose, _ = lifted(np.zeros((moments, JOINTS, 2)), np.arange(moments) / 10, nothing)
    assert error_mm(pose, normalise(DICTIONARY.basis[0], DICTIONARY.lengths)[0]) < 0.1


def test_equation_5():
    basis = np.array([[[1.0, 0, 0], [0, 2, 0]], [[0, 0, 3], [1, 1, 1]]])
    pose = Dictionary(basis, np.ones(2)).poses(np.array([[2.0, -1]]))
    assert pose.tolist() == [[[2, 0, -3], [-1, 3, -1]]]


def test_equation_6():
    residual = masked_residual(np.array([[[3.0, 4], [9, 9]]]), np.ones((1, 2, 2)), np.array([[True, False]]))
    assert residual.tolist() == [[[2, 3], [0, 0]]]
