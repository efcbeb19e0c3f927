import math

import numpy as np
import pytest

from crossview.pose.confidence import (
    confidence_2d,
    confidence_3d,
    confidence_factors,
    confidence_temporal,
    fused_confidence,
)
from crossview.pose.dictionary import Dictionary
from crossview.pose.estimate import estimate_pose
from crossview.pose.heatmaps import find_peaks
from crossview.pose.settings import PoseSettings
from crossview.skeleton import MIRRORED, Joint
from tests.poses import known_poses, turned


def test_equation_8():
    heatmap = np.array([[0.7, 0.1, 0.7], [0.2, 0.8, 0.4], [0.7, 0.5, 0.7]])
    assert confidence_2d(find_peaks(heatmap)[1]) == pytest.approx(0.4 + 0.125 * (0.1 + 0.2 + 0.4 + 0.5))


def test_equation_9():
    observed = np.array([[[3.0, 4], [1, 1], [7, 7]]])
    projected = np.array([[[0.0, 0], [1, 2], [0, 0]]])
    assert confidence_3d(observed, projected, np.array([[True, True, False]])).tolist() == [[-25, -1, 0]]


def test_equation_10_counts_seconds_and_not_frames():
    pose = np.array([[[0.0, 0, 0]], [[1, 2, 2]], [[1, 2, 10]]])
    assert confidence_temporal(pose, np.array([0, 0.1, 0.3]), 0.1)[:, 0] == pytest.approx([-3, -3, -4])
    assert confidence_temporal(pose[:1], np.zeros(1), 0.1).tolist() == [[0]]


def test_equation_11_gives_a_missing_joint_nothing():
    settings = PoseSettings()
    parts = np.array([[[0.8, 0.09]], [[-5, 0]], [[-1, 0]]])
    factors = confidence_factors(*parts, settings.alpha_3d, settings.alpha_temporal)
    assert fused_confidence(factors, np.array([[True, False]]))[0] == pytest.approx([0.8 * math.exp(-1.5), 0])


def estimated(spoil):
    times_s, pose = known_poses("walk")
    settings = PoseSettings()
    peaks = 32 + turned(pose, 0.7)[..., :2] * [1, -1] / settings.unit_m
    cross = np.full((*peaks.shape[:2], 5), 0.8)
    spoil(peaks, cross)
    return estimate_pose(peaks, cross, times_s, Dictionary.load(), settings)


def test_a_stray_joint_and_a_faint_one_lose_their_confidence():
    def spoil(peaks, cross):
        peaks[20, Joint.LEFT_KNEE] += [9, -9]
        cross[20, Joint.RIGHT_WRIST] = 0.1

    clean, spoilt = estimated(lambda *_: None).confidence[20], estimated(spoil).confidence[20]
    assert clean[Joint.LEFT_KNEE] > 0.4
    assert spoilt[Joint.LEFT_KNEE] < 0.05
    assert spoilt[Joint.RIGHT_WRIST] == 0


def test_a_brief_swap_of_left_and_right_lowers_confidence_and_does_not_turn_the_body():
    def spoil(peaks, _):
        peaks[20:22] = peaks[20:22, MIRRORED]

    clean, spoilt = estimated(lambda *_: None), estimated(spoil)
    assert spoilt.confidence[20:22, 3:].mean() < 0.8 * clean.confidence[20:22, 3:].mean()
    assert np.cos(spoilt.heading - clean.heading)[np.r_[:18, 24:45]].min() > 0.8
