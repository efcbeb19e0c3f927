"""2D joints from heat-maps: peaks, visibility labels and the 2D confidence."""

import numpy as np

from crossview.arrays import Bools, Floats, Pixels

_CROSS = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])  # x, y: the peak, then its neighbours


def find_peaks(heatmaps: Floats) -> tuple[Floats, Floats]:
    """The peaks of heat-maps [..., H, W].

    Returns:
        Their x and y [..., 2], as cell indices refined to a fraction of a cell, and the values [..., 5]
        at each peak and to its left, right, top and bottom. The border repeats beyond the map.
    """
    height, width = heatmaps.shape[-2:]
    flat = heatmaps.reshape(*heatmaps.shape[:-2], height * width)
    row, column = np.divmod(flat.argmax(-1), width)
    peak = np.stack([column, row], axis=-1)
    cells = np.clip(peak[..., None, :] + _CROSS, 0, [width - 1, height - 1])
    cross = np.take_along_axis(flat, cells[..., 1] * width + cells[..., 0], axis=-1)
    # The top of the parabola through each three values: a whole cell is a third of a foot.
    before, after = cross[..., 1::2], cross[..., 2::2]
    curvature = np.maximum(2 * cross[..., :1] - before - after, 1e-9)
    return peak + (after - before) / (2 * curvature), cross


def visibility(cross: Floats, threshold: float) -> Bools:
    """The labels phi [...] of Eq. 6, from the values [..., 5] of `find_peaks`."""
    return cross[..., 0] > threshold


def in_picture(images: Pixels, points: Floats) -> Bools:
    """Which points [T, N, 2] lie on their crops [T, H, W, 3], and not on the black beyond the frame."""
    rows, columns = images.any((2, 3)), np.any(images.any(1), axis=2)
    inside = np.ones(points.shape[:2], bool)
    for axis, lit in enumerate((columns, rows)):
        line = np.clip(np.floor(points[..., axis]).astype(int), -1, lit.shape[1]) + 1
        inside &= np.take_along_axis(np.pad(lit, ((0, 0), (1, 1))), line, axis=1)
    return inside
