from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from crossview.methods.paper import Paper
from crossview.models import Runtime
from crossview.models.blazepose import load_blazepose
from crossview.pose.normalise import bone_lengths
from crossview.skeleton import Joint
from crossview.tracking.crops import Crops
from crossview.video import Video

CLIP = min((Path(__file__).parents[3] / "samples" / "pairs").glob("*.mp4"))


@pytest.fixture(scope="module")
def paper():
    return Paper(Runtime())


@pytest.fixture(scope="module")
def crops():
    frames = list(Video(CLIP).frames(end_s=2, sampled=True))
    windows = np.tile([100.0, 50, 128, 256], (len(frames), 1))
    times_s, images = np.array([f.time_s for f in frames]), np.array([f.image for f in frames])
    return Crops(times_s, windows, windows, images)


def test_a_walker_gets_an_upright_pose_whose_joints_lie_on_them(paper, crops):
    (track,) = paper.describe([crops])
    assert np.ptp(bone_lengths(track.pose), axis=0).max() < 1e-6
    assert (track.pose[:, [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE], 1] < -0.5).all()
    assert np.median(track.confidence) > 0.25
    regressed = crops.to_frame(load_blazepose(Runtime())(crops.images)[0])
    assert np.median(np.linalg.norm(track.keypoints - regressed, axis=-1)) < 5


def test_legs_beyond_the_frame_are_missing_and_the_other_cues_count_for_less(paper, crops):
    images = crops.images.copy()
    images[:, 70:] = 0
    whole, cut = paper.describe([crops, replace(crops, images=images)])
    assert (cut.confidence[:, [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE]] == 0).mean() > 0.9
    assert np.linalg.norm(cut.motion, axis=1).mean() < 0.8 * np.linalg.norm(whole.motion, axis=1).mean()


def test_one_black_crop_has_no_weight_at_all(paper, crops):
    (track,) = paper.describe(
        [Crops(crops.times_s[:1], crops.boxes[:1], crops.windows[:1], 0 * crops.images[:1])]
    )
    assert not (track.confidence.any() or track.motion.any() or track.appearance.any())
