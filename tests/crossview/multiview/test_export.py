import csv
import io

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from crossview.multiview import PoseSequence, fuse, to_bvh, to_trc
from crossview.pose.normalise import bone_lengths, rescale_limbs
from crossview.skeleton import JOINT_NAMES, JOINTS, Joint
from tests.poses import known_poses, turned


@pytest.fixture
def sequence():
    times_s, pose = known_poses("boxing")
    pose = rescale_limbs(turned(pose, 3 * times_s), bone_lengths(pose[0]))
    times_s = 1.8e9 + times_s + 60 * (times_s > 2)
    return PoseSequence(times_s, pose, np.ones((len(pose), JOINTS)), np.ones(len(pose), int))


def play_bvh(text):
    """An independent reader: the position of every node and end site in every frame, in metres."""
    hierarchy, motion = text.split("MOTION\n")
    frames = np.loadtxt(io.StringIO(motion), skiprows=2, ndmin=2)
    channels = iter(frames.T)
    stack, places = [(np.zeros((len(frames), 3)), Rotation.identity(len(frames)))], {}
    for word, *rest in map(str.split, hierarchy.splitlines()):
        place, turn = stack[-1]
        if word in ("ROOT", "JOINT"):
            name = rest[0]
        elif word == "End":
            name += "_end"
        elif word == "{":
            stack.append(stack[-1])
        elif word == "}":
            stack.pop()
        elif word == "OFFSET":
            places[name] = place + turn.apply(np.array(rest, float)) / 100
            stack[-1] = places[name], turn
        elif word == "CHANNELS":
            for channel, values in zip(rest[1:], channels, strict=False):
                if channel.endswith("rotation"):
                    turn = turn * Rotation.from_euler(channel[0], values[:, None], degrees=True)
            stack[-1] = place, turn
    assert next(channels, None) is None
    return places


def test_a_bvh_player_puts_every_joint_back(sequence):
    text = to_bvh(sequence)
    places = play_bvh(text)
    nodes = {"neck": "neck_to_head", "head": "neck_to_head_end"}
    for side in ("left", "right"):
        nodes |= {f"{side}_wrist": f"{side}_elbow_end", f"{side}_toe": f"{side}_ankle_end"}
    played = np.stack([places[nodes.get(name, name)] for name in JOINT_NAMES], axis=1)
    np.testing.assert_allclose(played, sequence.pose, atol=1e-4)
    assert "Frames: 45\nFrame Time: 0.06666" in text


def test_trc_has_a_row_for_each_moment_and_blanks_for_missing_joints(sequence):
    sequence.confidence[3, Joint.NECK] = 0
    _, fields, values, markers, axes, _, *rows = csv.reader(io.StringIO(to_trc(sequence)), delimiter="\t")
    header = dict(zip(fields, values, strict=True))
    assert (header["NumFrames"], header["NumMarkers"], header["Units"]) == ("45", "17", "m")
    assert float(header["DataRate"]) == pytest.approx(15, abs=1e-3)
    assert tuple(markers[2::3]) == JOINT_NAMES
    assert axes[2:6] == ["X1", "Y1", "Z1", "X2"]
    assert rows[3][5:8] == ["", "", ""]
    assert rows[-1][:2] == ["45", "62.93333"]
    np.testing.assert_allclose(np.array(rows[7][2:], float), sequence.pose[7].ravel(), atol=1e-4)


@pytest.mark.parametrize("write", [to_bvh, to_trc])
def test_one_moment_is_written_and_none_is_refused(sequence, write):
    assert write(PoseSequence(*(array[:1] for array in sequence))).endswith("\n")
    with pytest.raises(ValueError, match="no pose"):
        write(fuse([]))
