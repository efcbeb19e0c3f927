"""From a person's sightings to a box and a steady window at every moment."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.tracking.boxes import around, centres, covered, intersection, overlap
from crossview.tracking.crops import windows_around
from crossview.tracking.linking import Chain

_FOLLOWED_WEIGHT = 0.12  # of a box moved by flow, against one from the detector
_LEAST_AGREEMENT = 0.5  # between the flow from two sightings, for it to be used
_RUN_ON_S = 0.15  # before the first sighting and after the last
_BOX_S, _WINDOW_S = 0.09, 0.15  # quicker movements are smoothed away, and sizes over twice as long
_LONGEST_FILL_S = 2  # between two sightings; where someone is hidden for longer is anyone's guess
_BRIEF_S, _SAME_PLACE = 1, 0.35  # the second is an overlap
_LEAST_INSIDE = 0.4  # of a box, for the person to be in view


@dataclass(frozen=True, eq=False)
class Path:
    """One person over T consecutive moments [T], as boxes [T, 4] and crop windows [T, 4]."""

    moments: Ints
    boxes: Floats
    windows: Floats


def paths(chain: Chain) -> list[Path]:
    """One path for each stretch inside the frame. A short time behind someone is filled in."""
    whole, frame = _smooth_path(chain), np.array([0, 0, *chain.footage.size])
    inside = np.flatnonzero((covered(whole.boxes, frame) >= _LEAST_INSIDE) & ~_lost(chain, whole.moments))
    return [
        Path(whole.moments[run], intersection(whole.boxes[run], frame), whole.windows[run])
        for run in np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
        if len(run)
    ]


def distinct_paths(chains: Sequence[Chain]) -> list[list[Path]]:
    """Each person's paths. A brief chain that lies where another is filled in is that person again."""
    people = list(map(paths, chains))
    filled = defaultdict(list)
    for chain, person in zip(chains, people, strict=True):
        for path in person:
            for moment, box in zip(path.moments.tolist(), path.boxes, strict=True):
                if not _is_brief(chain) and moment not in chain.moments:
                    filled[moment].append(box)

    def repeats(chain: Chain) -> bool:
        sightings = zip(chain.moments, chain.gather("boxes"), strict=True)
        fits = [overlap(box, np.reshape(filled[moment], (-1, 4))).max(initial=0) for moment, box in sightings]
        return bool(np.mean(fits) > _SAME_PLACE)

    return [
        person
        for chain, person in zip(chains, people, strict=True)
        if person and not (_is_brief(chain) and repeats(chain))
    ]


def _is_brief(chain: Chain) -> bool:
    return bool(np.ptp(chain.footage.times_s[chain.moments]) < _BRIEF_S)


def _lost(chain: Chain, moments: Ints) -> Bools:
    """Which moments lie well inside a gap that is too long to fill."""
    times_s, seen_s = chain.footage.times_s[moments, None], chain.footage.times_s[chain.moments]
    within = (times_s > seen_s[:-1] + _RUN_ON_S) & (times_s < seen_s[1:] - _RUN_ON_S)
    return np.asarray((within & (np.diff(seen_s) > _LONGEST_FILL_S)).any(1))


def _smooth_path(chain: Chain) -> Path:
    followed = dict(_followed(chain))
    seen = np.array([*chain.moments, *followed])
    moments = np.arange(seen.min(), seen.max() + 1)
    boxes, weights = np.ones((len(moments), 4)), np.zeros(len(moments))
    boxes[seen - moments[0]] = [*chain.gather("boxes"), *followed.values()]
    weights[seen - moments[0]] = [*chain.gather("clarity"), *[_FOLLOWED_WEIGHT] * len(followed)]

    # Smoothing would blur a turn of the camera too, so that is taken out first and put back after.
    times_s, turned = chain.footage.times_s[moments], _turned(chain, moments, centres(boxes), weights > 0)

    def smoothed(span_s: float) -> Floats:
        places = _smooth(times_s, centres(boxes) - turned, weights, span_s) + turned
        return around(places, np.exp(_smooth(times_s, np.log(boxes[:, 2:]), weights, 2 * span_s)))

    return Path(moments, smoothed(_BOX_S), windows_around(smoothed(_WINDOW_S)))


def _followed(chain: Chain) -> Iterator[tuple[int, Floats]]:
    """Moments between and just beyond the sightings, each with the box that optical flow gives it."""
    footage = chain.footage
    following = dict(pairwise(footage.keys))
    for (key, index), (later, later_index) in pairwise(chain.links):
        if following[key] == later and footage.agreement(key, later)[index, later_index] > _LEAST_AGREEMENT:
            # Each half is followed from its own end. Their disagreement midway is spread over both.
            middle = (key + later) // 2
            miss = footage.followed(later, middle)[later_index] - footage.followed(key, middle)[index]
            for moment in range(key + 1, later):
                source, row = (key, index) if moment <= middle else (later, later_index)
                box = footage.followed(source, moment)[row] + (moment - source) / (later - key) * miss
                yield moment, box
    # Running on stops midway to the next key frame, so that two chains of one person never overlap.
    first, last = chain.moments[0], chain.moments[-1]
    earlier = max((key for key in footage.keys if key < first), default=first)
    before = range((earlier + first) // 2 + 1, first)
    after = range(last + 1, (last + following.get(last, last)) // 2 + 1)
    for (key, index), moments in ((chain.links[0], before), (chain.links[-1], after)):
        for moment in moments:
            if abs(footage.times_s[moment] - footage.times_s[key]) <= _RUN_ON_S:
                yield moment, footage.followed(key, moment)[index]


def _turned(chain: Chain, moments: Ints, places: Floats, known: Bools) -> Floats:
    """How far [T, 2] the background behind the person has slid since the first moment."""
    camera, turned = chain.footage.camera, np.zeros_like(places)
    place = places[0]
    for row, moment in enumerate(moments[:-1]):
        start = places[row] if known[row] else place
        place = camera.carry(start, moment, moment + 1)
        turned[row + 1] = turned[row] + place - start
    return turned


def _smooth(times_s: Floats, values: Floats, weights: Floats, span_s: float) -> Floats:
    """A smoothing spline through weighted values [T, D], which crosses a gap at a steady speed."""
    slopes = np.diff(np.eye(len(times_s)), axis=0) / np.maximum(np.diff(times_s), 0.03)[:, None]
    bends = 2 * np.diff(slopes, axis=0) / np.maximum(times_s[2:] - times_s[:-2], 0.06)[:, None]
    system = np.diag(weights) + 0.5 * span_s**4 * bends.T @ bends + 0.02 * span_s**2 * slopes.T @ slopes
    return np.asarray(np.linalg.solve(system, weights[:, None] * values))
