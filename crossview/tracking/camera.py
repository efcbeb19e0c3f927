"""How the background moves from each moment to the next: mostly the turning of a head camera."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from crossview.arrays import Floats, Ints, Pixels
from crossview.tracking.boxes import grid

_PIXELS = 192 * 108  # of the thumbnails on which flow is measured
_CELL = 6  # thumbnail pixels to each sample of the flow
_LEAST_TEXTURE = 2.0  # grey levels a pixel: the flow of a blank wall is a guess
_STIFFNESS = np.diag([1e-4, 0.1, 0.1, 0.3, 0.3, 0.3])  # holds terms at zero where nothing measures them


class CameraMotion:
    """A quadratic field for each step, which fits a turn seen through a plain lens or a fisheye.

    Args:
        greys: The frames [H, W].
        people: For each frame, boxes [K, 4] near which the flow is not the background's.
        size: The width and height in which all boxes and points are measured.
    """

    def __init__(self, greys: Sequence[Pixels], people: Sequence[Floats], size: tuple[int, int]) -> None:
        self._size = np.array(size, np.float64)
        cells = np.clip(np.round(self._size * math.sqrt(_PIXELS / self._size.prod()) / _CELL), 4, 64).astype(
            int
        )
        thumbnails = [
            cv2.resize(grey, (cells * _CELL).tolist(), interpolation=cv2.INTER_AREA) for grey in greys
        ]
        across, down = ((np.arange(count) + 0.5) / count for count in cells)
        points = grid(np.array([0, 0, *self._size]), across, down).reshape(-1, 2)
        solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        solver.setFinestScale(0)
        solver.setPatchStride(_CELL)
        self._fields: list[Floats] = []
        for before, after, boxes in zip(thumbnails, thumbnails[1:], people, strict=False):
            flow = _per_cell(solver.calc(before, after, None), cells)  # type: ignore[call-overload]
            texture = _per_cell(np.abs(cv2.Laplacian(before, cv2.CV_32F)), cells)[:, 0]
            offsets = np.abs(points[:, None] - boxes[:, :2] - boxes[:, 2:] / 2)
            on_someone = (offsets < 0.6 * boxes[:, 2:]).all(-1).any(-1)
            trust = np.minimum(texture / _LEAST_TEXTURE, 1) ** 2 * np.where(on_someone, 0.02, 1)
            self._fields.append(_fit(self._terms(points), flow, trust) * self._size / (cells * _CELL))

    def carry(self, points: Floats, start: int, stop: int) -> Floats:
        """Where background points [..., 2] of one moment are at the next, or at the one before."""
        field = self._fields[min(start, stop)]
        shifts = self._terms(points) @ field
        return points + shifts if stop > start else points - self._terms(points - shifts) @ field

    def displacements(self, points: Floats, moments: Ints) -> Floats:
        """How far [T, N, 2] points [N, 2] of the background are at every moment from where they were seen."""
        places = np.repeat(points[None], len(self._fields) + 1, axis=0)
        for moment in range(1, len(places)):
            past = moments < moment
            places[moment, past] = self.carry(places[moment - 1, past], moment - 1, moment)
        for moment in reversed(range(len(places) - 1)):
            ahead = moments > moment
            places[moment, ahead] = self.carry(places[moment + 1, ahead], moment + 1, moment)
        return np.asarray(places - points)

    def _terms(self, points: Floats) -> Floats:
        # Beyond the frame a quadratic runs away, so the field there is that of the nearest edge.
        centred = (2 * np.clip(points, 0, self._size) - self._size) / self._size.max()
        x, y = centred[..., :1], centred[..., 1:]
        return np.concatenate([np.ones_like(x), centred, centred**2, x * y], axis=-1)


def _per_cell(values: cv2.typing.MatLike, cells: np.ndarray) -> Floats:
    means = cv2.resize(values, cells.tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.float64).reshape(cells.prod(), -1)


def _fit(terms: Floats, flow: Floats, trust: Floats) -> Floats:
    """Weighted least squares that starts from the median shift and gives outliers less say each round."""
    errors = np.linalg.norm(flow - [_median(part, trust) for part in flow.T], axis=1)
    for _ in range(5):
        weights = trust / (1 + (errors / (2 * _median(errors, trust) + 0.02)) ** 2) ** 2
        weighted = terms.T * weights
        field = np.linalg.solve(weighted @ terms + _STIFFNESS, weighted @ flow)
        errors = np.linalg.norm(terms @ field - flow, axis=1)
    return field


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])
