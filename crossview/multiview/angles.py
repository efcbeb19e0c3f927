"""Joint angles from joint positions, and back.

The torso has three angles against the world: yaw, pitch and roll. Each bone has two against the bone
before it: the parts of the shortest rotation from its direction in a T-pose. A bone's third angle,
its twist about itself, moves no joint, so positions cannot give it.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from crossview.arrays import Floats
from crossview.pose.normalise import across, axes_from, bones, join_bones
from crossview.skeleton import JOINTS, PARENTS, Joint
from crossview.vectors import directions

_UP, _LEFT, _FORWARD = np.eye(3)[[1, 0, 2]]
_LEG = [-_UP, -_UP, _FORWARD]
REST = np.array([0 * _UP, _UP, _UP, *[_LEFT] * 3, *[-_LEFT] * 3, _LEFT, *_LEG, -_LEFT, *_LEG])
"""[J, 3] the direction of the bone that ends at each joint, in a T-pose that faces +Z."""

_FREE = REST == 0  # [J, 3] the axes that each bone can be seen to turn about
_LIMBS = [Joint[f"{side}_{end}"] for side in ("LEFT", "RIGHT") for end in ("ELBOW", "WRIST", "KNEE", "ANKLE")]
ANGLE_JOINTS = np.nonzero(_FREE)[0]
"""[A] the joint at the end of each angle's bone. The torso's three, which come first, have the pelvis."""
PAPER_ANGLES = np.isin(ANGLE_JOINTS, [Joint.PELVIS, Joint.HEAD, *_LIMBS])
"""[A] the 21 angles of the paper's ten body parts. The rest place the shoulders, hips and toes."""


def local_rotations(pose: Floats) -> list[Rotation]:
    """For each joint of poses [T, J, 3], T rotations of its bone against the one before. First, the torso."""
    aims = directions(bones(pose))
    local = [Rotation.from_matrix(axes_from(aims[:, Joint.NECK], across(pose)))]
    overall = local.copy()
    for joint in range(1, JOINTS):
        parent = overall[PARENTS[joint]]
        local.append(_swing(REST[joint], parent.apply(aims[:, joint], inverse=True)))
        overall.append(parent * local[-1])
    return local


def to_angles(pose: Floats) -> Floats:
    """The angles [T, A] in degrees of poses [T, J, 3]."""
    torso, *swings = local_rotations(pose)
    each = [torso.as_euler("YXZ", degrees=True), *(swing.as_rotvec(degrees=True) for swing in swings)]
    return np.asarray(np.stack(each, axis=1)[:, _FREE])


def to_positions(angles: Floats, lengths: Floats) -> Floats:
    """The poses [T, J, 3] with angles [T, A] and bone lengths [J]."""
    each = np.zeros((len(angles), JOINTS, 3))
    each[:, _FREE] = angles
    overall = [Rotation.from_euler("YXZ", each[:, 0], degrees=True)]
    for joint in range(1, JOINTS):
        overall.append(overall[PARENTS[joint]] * Rotation.from_rotvec(each[:, joint], degrees=True))
    offsets = REST * lengths[:, None]
    return join_bones(np.stack([turn.apply(bone) for turn, bone in zip(overall, offsets, strict=True)], 1))


def angle_error(truth: Floats, estimate: Floats) -> Floats:
    """Eq. 12, [...]: the mean absolute difference of angles [..., A] in degrees, the short way round."""
    return np.asarray(np.abs((truth - estimate + 180) % 360 - 180).mean(-1))


def _swing(rest: Floats, aims: Floats) -> Rotation:
    """The shortest rotations from a unit vector [3] to others [T, 3]."""
    axis = np.cross(rest, aims)
    sine = np.linalg.norm(axis, axis=-1, keepdims=True)
    any_axis = np.roll(rest, 1)  # for a bone folded right back
    axis = np.where(sine > 1e-9, directions(axis), any_axis)
    return Rotation.from_rotvec(axis * np.arctan2(sine, (aims @ rest)[:, None]))
