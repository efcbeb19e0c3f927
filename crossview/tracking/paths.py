"""From a person's sightings to a box and a steady window at every moment."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.tracking.boxes import around, centres, covered, intersection
from crossview.tracking.crops import windows_around
from crossview.tracking.footage import Footage
from crossview.tracking.linking import Chain

_LONGEST_FILLED_S = 1.3
_FOLLOWED_WEIGHT = 0.15  # of a box moved by flow, against one from the detector
_BOX_S, _WINDOW_S, _ZOOM_S = 0.06, 0.15, 0.3  # changes quicker than about this are smoothed away
_LEAST_INSIDE = 0.4
_RUN_ON_S = 0.15


@dataclass(frozen=True, eq=False)
class Path:
    """One person over T consecutive moments [T], as boxes [T, 4] and crop windows [T, 4]."""

    moments: Ints
    boxes: Floats
    windows: Floats


def paths(chain: Chain) -> list[Path]:
    """One path for each stretch in view. A short time behind someone is filled in."""
    footage = chain.footage
    breaks = np.flatnonzero(np.diff(footage.times_s[chain.moments]) > _LONGEST_FILLED_S) + 1
    frame = np.array([0, 0, *footage.size])
    found = []
    for start, stop in pairwise([0, *breaks, len(chain.links)]):
        whole = _smooth_path(Chain(footage, chain.links[start:stop]))
        inside = np.flatnonzero(covered(whole.boxes, frame) >= _LEAST_INSIDE)
        for run in np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1):
            if len(run):
                found.append(
                    Path(whole.moments[run], intersection(whole.boxes[run], frame), whole.windows[run])
                )
    return found


def _smooth_path(chain: Chain) -> Path:
    footage = chain.footage
    moments, boxes, weights = _observed(chain)
    times_s, seen = footage.times_s[moments], weights > 0
    # Smoothing would blur a turn of the camera too, so that is taken out first and put back after.
    rough = np.column_stack([np.interp(times_s, times_s[seen], part) for part in centres(boxes[seen]).T])
    turns = [
        footage.camera.carry(point, moment, moment + 1) - point
        for point, moment in zip(rough, moments[:-1], strict=False)
    ]
    turned = np.cumsum([np.zeros(2), *turns], axis=0)
    steady, sizes = centres(boxes) - turned, np.log(boxes[:, 2:])

    def smoothed(place_s: float, size_s: float) -> Floats:
        place = _smooth(times_s, steady, weights, place_s) + turned
        return around(place, np.exp(_smooth(times_s, sizes, weights, size_s)))

    return Path(moments, smoothed(_BOX_S, 2 * _BOX_S), windows_around(smoothed(_WINDOW_S, _ZOOM_S)))


def _observed(chain: Chain) -> tuple[Ints, Floats, Floats]:
    """Moments [T], boxes [T, 4] and their weights [T], which are zero where nothing was seen."""
    footage, keys = chain.footage, list(chain.footage.keys)
    first, last = _run_on(footage, keys, chain.moments[0], -1), _run_on(footage, keys, chain.moments[-1], 1)
    moments = np.arange(first, last + 1)
    boxes, weights = np.ones((len(moments), 4)), np.zeros(len(moments))
    for (key, index), (later, later_index) in pairwise(chain.links):
        if (
            keys.index(later) == keys.index(key) + 1
            and footage.agreement(key, later)[index, later_index] > 0.5
        ):
            # Each half is followed from its own end. Their disagreement midway is spread over both.
            middle = (key + later) // 2
            miss = footage.followed(later, middle)[later_index] - footage.followed(key, middle)[index]
            for moment in range(key + 1, later):
                share = (moment - key) / (later - key)
                if moment <= middle:
                    boxes[moment - first] = footage.followed(key, moment)[index] + share * miss
                else:
                    boxes[moment - first] = footage.followed(later, moment)[later_index] - (1 - share) * miss
                weights[moment - first] = _FOLLOWED_WEIGHT
    for (key, index), beyond in (
        (chain.links[0], range(first, chain.moments[0])),
        (chain.links[-1], range(last, chain.moments[-1], -1)),
    ):
        for moment in beyond:
            boxes[moment - first], weights[moment - first] = (
                footage.followed(key, moment)[index],
                _FOLLOWED_WEIGHT,
            )
    rows = np.array(chain.moments) - first
    boxes[rows], weights[rows] = (
        chain.gather("boxes"),
        chain.gather("scores") * (0.3 + 0.7 * chain.gather("shown").mean(1)),
    )
    return moments, boxes, weights


def _run_on(footage: Footage, keys: list[int], key: int, step: int) -> int:
    """The furthest moment in one direction that is still near this key frame, and nearer than to the next."""
    if not 0 <= keys.index(key) + step < len(keys):
        return key
    middle = (key + keys[keys.index(key) + step]) // 2
    moments = range(key, middle + 1) if step > 0 else range(key, middle, -1)
    return [moment for moment in moments if abs(footage.times_s[moment] - footage.times_s[key]) <= _RUN_ON_S][
        -1
    ]


def _smooth(times_s: Floats, values: Floats, weights: Floats, span_s: float) -> Floats:
    """A smoothing spline through weighted values [T, D], which crosses a gap at a steady speed."""
    slopes = np.diff(np.eye(len(times_s)), axis=0) / np.maximum(np.diff(times_s), 0.03)[:, None]
    bends = np.diff(slopes, axis=0) / np.maximum(times_s[2:] - times_s[:-2], 0.06)[:, None] * 2
    system = np.diag(weights) + 0.5 * span_s**4 * bends.T @ bends + 0.02 * span_s**2 * slopes.T @ slopes
    return np.asarray(np.linalg.solve(system, weights[:, None] * values))
