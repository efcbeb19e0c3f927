"""Each cue's distance between one pair of people, with the weight that stands behind it.

Where nothing can be compared the weight is 0 and the distance, also 0, means nothing.
"""

import numpy as np

from crossview.arrays import Floats
from crossview.vectors import lengths


def motion_distance(one: Floats, other: Floats) -> tuple[float, float]:
    """D_M of rows [T, M] at the same instants: 1 minus their mean cosine, weighted by both lengths."""
    weight = float(lengths(one) @ lengths(other))
    return (max(1 - float(np.vdot(one, other)) / weight, 0.0), weight) if weight else (0.0, 0.0)


def appearance_distance(one: Floats, other: Floats) -> tuple[float, float]:
    """D_A of rows [T, A] and [U, A]: 1 minus the cosine of their sums, weighted by the weaker track."""
    distance, measured = motion_distance(one.sum(0, keepdims=True), other.sum(0, keepdims=True))
    return distance, float(min(lengths(one).sum(), lengths(other).sum())) if measured else 0.0


def pose_distance(
    one: Floats, one_confidence: Floats, other: Floats, other_confidence: Floats
) -> tuple[float, float]:
    """D_P in metres, of poses [T, J, 3] with confidences [T, J] at the same instants.

    This is Eq. 1 divided by its total weight: as a plain sum it would put a barely visible person
    close to everyone. The weight is returned per joint.
    """
    weights = np.minimum(one_confidence, other_confidence)
    total = float(weights.sum())
    if not total:
        return 0.0, 0.0
    return float(np.vdot(weights, lengths(one - other))) / total, total / weights.shape[1]
