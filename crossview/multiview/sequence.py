"""One person's 3D pose over time, from however many views."""

from typing import NamedTuple

from crossview.arrays import Floats, Ints


class PoseSequence(NamedTuple):
    """Parallel arrays over T moments, at a steady rate apart from gaps.

    Attributes:
        times_s: [T], increasing.
        pose: [T, J, 3] metres, Y up, the pelvis at the origin. Unlike a track's, it turns as the person does.
        confidence: [T, J] in 0..1, where 0 is a missing joint.
        views: [T] how many views were used.
    """

    times_s: Floats
    pose: Floats
    confidence: Floats
    views: Ints
