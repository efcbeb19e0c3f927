"""Bringing poses to one size, place and direction, so that two views of them can be compared."""

import numpy as np

from crossview.arrays import Floats
from crossview.skeleton import JOINTS, PARENTS, Joint
from crossview.vectors import directions


def bones(pose: Floats) -> Floats:
    """The vector [..., J, 3] to each joint from its parent. The pelvis has zero."""
    return pose - pose[..., np.maximum(PARENTS, 0), :]


def bone_lengths(pose: Floats) -> Floats:
    """The length [..., J] of the bone that ends at each joint."""
    return np.asarray(np.linalg.norm(bones(pose), axis=-1))


def join_bones(vectors: Floats) -> Floats:
    """The pose [..., J, 3] with these bones and its pelvis at the origin."""
    pose = np.zeros_like(vectors)
    for joint in range(1, JOINTS):
        pose[..., joint, :] = pose[..., PARENTS[joint], :] + vectors[..., joint, :]
    return pose


def rescale_limbs(pose: Floats, lengths: Floats) -> Floats:
    """A pose [..., J, 3] with bones of the given lengths [J], and its pelvis at the origin."""
    return join_bones(directions(bones(pose)) * lengths[:, None])


def axes_from(up: Floats, left: Floats) -> Floats:
    """The rotations [..., 3, 3] that take Y along `up` [..., 3], and X as near to `left` as that allows."""
    y = np.broadcast_to(directions(up), left.shape)
    z = directions(np.cross(left, y))
    return np.stack([np.cross(y, z), y, z], axis=-1)


def across(pose: Floats) -> Floats:
    """The direction [..., 3] from the body's right to its left, by hips and shoulders together."""
    left = pose[..., [Joint.LEFT_HIP, Joint.LEFT_SHOULDER], :]
    right = pose[..., [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER], :]
    return directions((left - right).sum(-2))


def normalise(pose: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """The paper's three steps: fixed limbs, the pelvis at the origin, the torso upright and facing +Z.

    Args:
        pose: [..., J, 3] as a camera sees it: X to the right, Y up and Z towards the camera.
        lengths: [J] in metres.

    Returns:
        The pose in the body's frame, and the heading [...] that was taken out of it.
    """
    pose = rescale_limbs(pose, lengths)
    axes = axes_from(pose[..., Joint.NECK, :], across(pose))
    return pose @ axes, np.arctan2(-axes[..., 2, 0], axes[..., 0, 0])


def turn(pose: Floats, yaw: Floats) -> Floats:
    """Points [T, N, 3] turned about Y by angles [T], from Z towards X."""
    cos, sin = np.cos(yaw)[:, None], np.sin(yaw)[:, None]
    x, y, z = np.moveaxis(pose, -1, 0)
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], axis=-1)
