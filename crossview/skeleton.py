"""The joints of every pose in the project.

`pelvis` is midway between the hips, `neck` between the shoulders and `head` between the ears.
A 3D pose is in metres with the pelvis at the origin and Y up; the body faces +Z, so its left is +X.
"""

from enum import IntEnum


class Joint(IntEnum):
    """A joint's index along the joint axis. Parents come before their children."""

    PELVIS = 0
    NECK = 1
    HEAD = 2
    LEFT_SHOULDER = 3
    LEFT_ELBOW = 4
    LEFT_WRIST = 5
    RIGHT_SHOULDER = 6
    RIGHT_ELBOW = 7
    RIGHT_WRIST = 8
    LEFT_HIP = 9
    LEFT_KNEE = 10
    LEFT_ANKLE = 11
    LEFT_TOE = 12
    RIGHT_HIP = 13
    RIGHT_KNEE = 14
    RIGHT_ANKLE = 15
    RIGHT_TOE = 16


JOINT_NAMES = tuple(joint.name.lower() for joint in Joint)
JOINTS = len(Joint)
PARENTS = (-1, 0, 1, 1, 3, 4, 1, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15)
MIRRORED = (0, 1, 2, 6, 7, 8, 3, 4, 5, 13, 14, 15, 16, 9, 10, 11, 12)
"""Each joint's counterpart on the other side of the body."""
MIDWAY = {
    Joint.PELVIS: (Joint.LEFT_HIP, Joint.RIGHT_HIP),
    Joint.NECK: (Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER),
}
"""The joints that lie halfway between two others."""
