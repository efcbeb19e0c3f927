"""Back-to-back clips from one camera are one recording: finding the people who cross a join."""

import numpy as np

from crossview.arrays import Ints
from crossview.matching.calibration import Calibration
from crossview.matching.signature import STEP_S, Placed
from crossview.tracking.boxes import overlap

_LONGEST_JOIN_S = 0.5
_LEAST_BOX_OVERLAP = 0.3


def _fit(before: Placed, after: Placed) -> float:
    """How well a track picks up where one of an earlier clip left off; 0 if it does not."""
    if before.camera != after.camera or before.start_s >= after.start_s:
        return 0.0
    one, other = before.signature, after.signature
    if 1 - one.appearance @ other.appearance > Calibration.of(one.version).appearance.neutral:
        return 0.0
    return float(overlap(one.end_boxes[1], other.end_boxes[0]))


def chains(tracks: tuple[Placed, ...]) -> Ints:
    """A label [N] shared by tracks that continue one another across joins: the first one's index."""
    enters_s, leaves_s = np.array([(track.enters_s, track.leaves_s) for track in tracks]).reshape(-1, 2).T
    opens_clip = np.array([track.signature.first * STEP_S <= _LONGEST_JOIN_S for track in tracks], bool)
    by_leaving = np.argsort(leaves_s)
    low, high = np.searchsorted(leaves_s[by_leaving], [enters_s - _LONGEST_JOIN_S, enters_s + 2 * STEP_S])
    fits = [
        (_fit(tracks[before], tracks[after]), before, after)
        for after in np.flatnonzero(opens_clip & (high > low)).tolist()
        for before in by_leaving[low[after] : high[after]].tolist()
    ]
    previous: dict[int, int] = {}
    continued = set()
    for fit, before, after in sorted(fits, reverse=True):
        if fit >= _LEAST_BOX_OVERLAP and before not in continued and after not in previous:
            previous[after] = before
            continued.add(before)
    labels = np.arange(len(tracks))
    for after in sorted(previous, key=lambda index: tracks[index].start_s):
        labels[after] = labels[previous[after]]
    return labels
