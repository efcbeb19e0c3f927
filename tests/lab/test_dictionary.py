import numpy as np

from crossview.skeleton import MIRRORED, Joint
from lab.dictionary import learn_dictionary, training_poses
from lab.mocap import Take
from tests.poses import ACTIONS, error_mm, known_poses


def test_a_few_atoms_span_the_poses_that_they_were_learned_from():
    takes = [Take(action, 0, action, action == "walk", known_poses(action)[1]) for action in ACTIONS]
    poses = training_poses(takes, np.random.default_rng(0))[::40]
    dictionary = learn_dictionary(poses, atoms=12)
    mean = dictionary.basis[0]
    assert mean[Joint.LEFT_HIP, 0] > 0.05
    np.testing.assert_allclose(mean[list(MIRRORED)] * [-1, 1, 1], mean, atol=1e-5)
    coefficients = np.linalg.lstsq(dictionary.basis.reshape(13, -1).T, poses.reshape(len(poses), -1).T)[0].T
    assert error_mm(dictionary.poses(coefficients), poses) < 0.35 * error_mm(mean, poses)
