from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from crossview.matching import Placed, Signature, rank
from crossview.matching.distances import appearance_distance, motion_distance
from crossview.methods.learned import Learned
from crossview.models import Runtime
from crossview.skeleton import Joint
from crossview.tracking.crops import Crops
from crossview.video import frames

PAIRS = Path(__file__).parents[3] / "samples" / "pairs"


def crops_of(video):
    images = np.stack([frame.image for frame in frames(video)])[::2]
    whole = np.tile([0.0, 0, 64, 128], (len(images), 1))
    return Crops(np.arange(len(images)) / 12.5, whole, whole, images)


def part(crops, moments):
    return Crops(*(array[moments] for array in (crops.times_s, crops.boxes, crops.windows, crops.images)))


@pytest.fixture(scope="module")
def method():
    return Learned(Runtime("cpu"))


@pytest.fixture(scope="module")
def people():
    return [crops_of(video) for video in sorted(PAIRS.glob("*.mp4"))]


@pytest.fixture(scope="module")
def tracks(method, people):
    return method.describe(people)


def placed(track, camera):
    return Placed(Signature.of(track), camera, 0.0)


@pytest.mark.parametrize("cues", [["motion"], ["pose"], ["motion", "appearance", "pose"]])
def test_each_walker_is_found_in_the_other_camera(tracks, cues):
    gallery = [placed(track, "b") for track in tracks[1::2]]
    firsts = [
        rank(placed(track, "a"), gallery, align="start", cues=cues).matches[0].index for track in tracks[::2]
    ]
    assert firsts == list(range(len(gallery)))


def test_an_absent_walker_is_not_matched(tracks):
    for index, track in enumerate(tracks[::2]):
        others = [placed(other, "b") for at, other in enumerate(tracks[1::2]) if at != index]
        assert rank(placed(track, "a"), others, align="start").outcome != "match"


def test_poses_are_near_the_truth_and_nearer_where_confident(tracks):
    truth = np.stack([np.load(path)["pose"][::2] for path in sorted(PAIRS.glob("*.npz"))]).repeat(2, axis=0)
    error = np.linalg.norm(np.stack([track.pose for track in tracks]) - truth, axis=-1)[..., 1:]
    confidence = np.stack([track.confidence for track in tracks])[..., 1:]
    assert error.mean() < 0.07
    assert error[confidence < 0.5].mean() > 1.5 * error[confidence > 0.7].mean()


def test_2d_joints_move_with_the_picture_and_are_unsure_where_hidden(method, people, tracks):
    shifted, covered = np.roll(people[0].images, 3, axis=1), people[0].images.copy()
    covered[:, 70:] = (200, 30, 30)
    moved, hidden = method.describe([replace(people[0], images=images) for images in (shifted, covered)])
    assert np.median(np.linalg.norm(moved.keypoints - tracks[0].keypoints - [0, 3], axis=-1)) < 0.7
    growth = (hidden.keypoint_errors / tracks[0].keypoint_errors).mean(0)
    assert growth[[Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE]].min() > 2 * growth[Joint.HEAD]


def test_motion_does_not_depend_on_when_the_track_began(method, people, tracks):
    for late, whole in zip(
        method.describe([part(crops, slice(13, None)) for crops in people]), tracks, strict=True
    ):
        assert motion_distance(late.motion, whole.motion[13:])[0] < 0.08


def test_a_hidden_person_loses_confidence_and_keeps_their_appearance(method, people, tracks):
    images = people[0].images.copy()
    images[20:40] = (200, 30, 30)
    [hidden] = method.describe([replace(people[0], images=images)])
    assert hidden.confidence[24:36].mean() < 0.3 * tracks[0].confidence[24:36].mean()
    assert appearance_distance(hidden.appearance, tracks[0].appearance)[0] < 0.05


def test_legs_out_of_view_are_missing(method, people, tracks):
    images = people[0].images.copy()
    images[:, 70:] = 0
    [cut_off] = method.describe([replace(people[0], images=images)])
    assert cut_off.confidence[:, [11, 12, 15, 16]].mean() < 0.1
    assert cut_off.confidence[:, [1, 3, 6]].mean() > 0.4


def test_a_person_is_described_the_same_alone_and_in_company(method, people, tracks):
    [alone, glimpse] = method.describe([people[3], part(people[0], slice(1))])
    np.testing.assert_allclose(alone.pose, tracks[3].pose, atol=0.01)
    assert len(glimpse) == 1
    assert method.describe([]) == []


def test_people_keep_their_order_across_batches(method, people, tracks, monkeypatch):
    monkeypatch.setattr("crossview.methods.learned._BATCH", 100)
    some = [people[0], part(people[1], slice(30)), people[2], people[3]]
    found = method.describe(some)
    assert list(map(len, found)) == [60, 30, 60, 60]
    for index in (0, 2, 3):
        np.testing.assert_allclose(found[index].pose, tracks[index].pose, atol=0.01)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"device": "cpu", "precise": True}, id="32 bits"),
        pytest.param({"device": "cpu", "use_torch": True}, id="torch"),
        pytest.param(
            {"device": "cuda"},
            id="cuda",
            marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")],
        ),
    ],
)
def test_every_runtime_gives_the_features_of_the_default(options, people):
    some = [part(people[0], slice(12))]
    [ours], [theirs] = (Learned(runtime).describe(some) for runtime in (Runtime("cpu"), Runtime(**options)))
    assert np.linalg.norm(ours.pose - theirs.pose, axis=-1).mean() < 0.005
    assert np.linalg.norm(ours.keypoints - theirs.keypoints, axis=-1).mean() < 0.3
    assert np.abs(ours.confidence - theirs.confidence).mean() < 0.02
    assert motion_distance(ours.motion, theirs.motion)[0] < 0.01
    assert appearance_distance(ours.appearance, theirs.appearance)[0] < 0.01
