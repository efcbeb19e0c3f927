"""Geometry of boxes [..., 4]: left, top, width and height. Leading axes broadcast."""

import numpy as np

from crossview.arrays import Floats


def centres(boxes: Floats) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def around(centres: Floats, sizes: Floats) -> Floats:
    return np.concatenate([centres - sizes / 2, sizes], axis=-1)


def areas(boxes: Floats) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def intersection(one: Floats, other: Floats) -> Floats:
    """The box that two share, which has no area if they are apart."""
    low = np.maximum(one[..., :2], other[..., :2])
    high = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    return np.concatenate([low, np.maximum(high - low, 0)], axis=-1)


def covered(one: Floats, other: Floats) -> Floats:
    """The share of one box that lies in the other."""
    return np.asarray(areas(intersection(one, other)) / np.maximum(areas(one), 1e-9))


def overlap(one: Floats, other: Floats) -> Floats:
    """Intersection over union."""
    shared = areas(intersection(one, other))
    return np.asarray(shared / np.maximum(areas(one) + areas(other) - shared, 1e-9))


def grid(boxes: Floats, across: Floats, down: Floats) -> Floats:
    """Points [..., rows, columns, 2] at these shares of each box's width and height."""
    shares = np.stack(np.meshgrid(across, down), axis=-1)
    return np.asarray(boxes[..., None, None, :2] + shares * boxes[..., None, None, 2:])
