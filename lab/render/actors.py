"""Driving an avatar with captured joint positions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crossview.arrays import Floats
from crossview.skeleton import JOINTS, PARENTS, Joint
from lab.render.avatars import Avatar
from lab.render.geometry import about, frame, rotate, swing, unit
from lab.render.mesh import Mesh

_UP = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class Actor:
    """A mesh over T frames.

    Attributes:
        transforms: [T, J, 3, 4] each bone's map from the T-pose to the world.
        joints: [T, J, 3] where the mesh's joints truly are.
    """

    mesh: Mesh
    transforms: Floats
    joints: Floats

    def moved(self, turn: float, shift: Floats) -> Self:
        """Turned about the world's Y axis, then shifted by [3] or [T, 1, 3]."""
        rotation = about(1, turn)
        transforms = rotation @ self.transforms
        transforms[..., 3] += shift
        return type(self)(self.mesh, transforms, self.joints @ rotation.T + shift)

    def outline(self) -> Floats:
        """A few hundred posed vertices [T, N, 3], enough to bound the body."""
        some = slice(None, None, len(self.mesh.vertices) // 250 + 1)
        points = np.column_stack([self.mesh.vertices[some], np.ones(len(self.mesh.vertices[some]))])
        return np.asarray(np.einsum("tnij,nj->tni", self.transforms[:, self.mesh.bones[some, 0]], points))


def animate(avatar: Avatar, captured: Floats) -> Actor:
    """Aim each of the avatar's bones along the captured one [T, J, 3], keeping its own lengths."""
    rest = avatar.joints
    spine = captured[:, Joint.NECK] - captured[:, Joint.PELVIS]
    rotations = np.empty((len(captured), JOINTS, 3, 3))
    rotations[:, Joint.PELVIS] = frame(
        captured[:, Joint.LEFT_HIP] - captured[:, Joint.RIGHT_HIP], 2 * unit(spine) + _UP
    )
    chest = frame(captured[:, Joint.LEFT_SHOULDER] - captured[:, Joint.RIGHT_SHOULDER], spine)
    joints = np.empty(captured.shape)
    joints[:, Joint.PELVIS] = captured[:, Joint.PELVIS] * _leg_m(rest) / _leg_m(captured[0])
    for joint, parent in enumerate(PARENTS[1:], start=1):
        bone = rest[joint] - rest[parent]
        start = chest if joint == Joint.NECK else rotations[:, parent]
        aim = _UP if joint == Joint.HEAD else bone  # an upright head is captured straight above the neck
        rotations[:, joint] = swing(start @ aim, captured[:, joint] - captured[:, parent]) @ start
        joints[:, joint] = joints[:, parent] + rotations[:, joint] @ bone
    # One drop for the whole take: dropping each frame would erase the bob and every jump.
    joints[..., 1] -= np.percentile(joints[..., 1].min(1), 30) - 0.03
    shifts = joints - rotate(rotations, rest)
    return Actor(avatar.mesh, np.concatenate([rotations, shifts[..., None]], axis=-1), joints)


def _leg_m(joints: Floats) -> float:
    return float(np.linalg.norm(np.diff(joints[Joint.LEFT_HIP : Joint.LEFT_TOE], axis=0), axis=1).sum())
