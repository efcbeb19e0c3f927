from dataclasses import replace

import numpy as np

from app.people.formats import coco_keypoints, mot_rows, mot_text
from app.tables import Clip
from crossview.skeleton import Joint
from tests.actors import Actor


def test_mot_fills_the_frames_between_moments_but_not_gaps():
    track = Actor(0).track(0, 2)[[0, 1, 20, 21]]
    track = replace(track, boxes=track.boxes + np.outer(track.times_s, [100, 0, 0, 0]))
    rows = mot_rows(7, track, fps=25)
    assert rows[:, 0].tolist() == [1, 2, 3, 41, 42, 43]
    assert "".join(mot_text([rows, rows])).splitlines()[:2] == [
        "1,7,1.00,41.00,50.00,120.00,1,-1,-1,-1",
        "2,7,5.00,41.00,50.00,120.00,1,-1,-1,-1",
    ]
    assert not list(mot_text([]))


def test_coco_has_the_standard_joints_and_counts_from_zero():
    track = Actor(0).track(0, 0.1)
    track.confidence[:, [Joint.LEFT_KNEE, Joint.RIGHT_KNEE]] = 0, 0.1
    coco = coco_keypoints("t", track, Clip(id="c", fps=25, width=640, height=480))
    (category,), annotation = coco["categories"], coco["annotations"][0]
    points = dict(
        zip(category["keypoints"], np.reshape(annotation["keypoints"], (17, 3)).tolist(), strict=True)
    )
    assert [image["id"] for image in coco["images"]] == [0, 2]
    assert (category["keypoints"][5], category["keypoints"][16]) == ("left_shoulder", "right_ankle")
    assert points["left_shoulder"] == [12.5, 70, 2]
    assert (points["nose"], points["left_knee"], points["right_knee"][2]) == ([0, 0, 0], [0, 0, 0], 1)
    assert annotation["num_keypoints"] == 11
    assert {(6, 8), (8, 10), (13, 15)} < set(category["skeleton"])
