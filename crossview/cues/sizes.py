"""The widths of what the networks pass on, for code that must not import torch."""

from crossview.skeleton import JOINTS

PARTS = 8  # the place, someone else, then the person's head, torso, arms, thighs, shins and feet
SUMMARY = 256
COLOUR, TEXTURE = 7, 16  # for each part: its colour's mean and spread and its size, then learned features
FRAME_FEATURES = SUMMARY + 3 * PARTS + 5 * JOINTS
FRAME_POINTS = slice(0, 2 * JOINTS)  # where those hold the joints' places in the crop, from -1 to 1
LOOK_FEATURES = PARTS * (COLOUR + TEXTURE)
JOINT_FEATURES = 6 * JOINTS + 2
MOTION = 32
APPEARANCE = 64
