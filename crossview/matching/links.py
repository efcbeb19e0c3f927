"""What speaks for or against each two tracks, in a stretch of a scene, being one person."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.calibration import Calibration
from crossview.matching.comparison import compare
from crossview.matching.gallery import Gallery
from crossview.matching.looks import Looks
from crossview.matching.probability import HANDOVER_S, crowd_of, overlaps
from crossview.matching.signature import RATE_HZ, STEP_S, Placed
from crossview.tracking.boxes import centres
from crossview.vectors import lengths

_MOST_MEASURED = 24
_JOIN_SUPPORT = 8.0  # for picking up, in the next clip, just where a track left off
_LONGEST_LOSS_S = 3.0
# In box heights: how far off a person reappears, how much further each second, and how far a stranger does.
_STRAY, _PACE, _ANYWHERE = 0.2, 0.4, 3.0
_JUMPS = 0.5  # the share of people who reappear anywhere, because the camera turned


@dataclass(frozen=True, eq=False)
class Links:
    """Symmetric arrays [N, N]. Supports are log-likelihood ratios.

    Attributes:
        timed: The support of motion and pose, and of picking up where the other left off.
        looks: What gives the support of appearance, for tracks or for groups of them.
        near: Whether they are in view within moments of each other.
        clash: Whether one camera sees them at once, so that they are two people.
        crowd: [N] how many people each track's camera sees while it lasts.
    """

    timed: Floats
    looks: Looks
    near: Bools
    clash: Bools
    crowd: Floats

    @classmethod
    def measure(cls, tracks: Gallery, people: Ints, calibration: Calibration) -> Self:
        """Weigh every pair, but for the motion and pose of those already one of `people` [N]."""
        shared_s = overlaps(tracks.enters_s, tracks.leaves_s)
        at_once = shared_s > HANDOVER_S
        clash = at_once & (tracks.cameras[:, None] == tracks.cameras)
        timed = _JOIN_SUPPORT * np.tril(tracks.chains[:, None] == tracks.chains, -1)
        unknown = at_once & ~clash & (people[:, None] != people)
        looks = Looks.of(tracks, shared_s * clash, calibration.appearance)
        if unknown.sum(1).max() > _MOST_MEASURED:  # in a crowd, the unlikely pairs get only a glance
            rough = _rough_motion(tracks, calibration)
            places = np.argsort(np.argsort(np.where(unknown, -rough - looks.support(), np.inf)))
            passed_over = unknown & (np.minimum(places, places.T) >= _MOST_MEASURED)
            timed += np.tril(passed_over * np.minimum(rough, 0))
            unknown &= ~passed_over
        for at, track in enumerate(tracks.tracks):
            among = np.flatnonzero(unknown[at, :at])
            found = compare(
                track, tracks, align="clock", cues=("motion", "pose"), among=among, calibration=calibration
            )
            timed[at, among] += calibration.support(found.distances, found.evidence_s).sum(1) - found.toll
        near = tracks.enters_s - tracks.leaves_s[:, None] <= _LONGEST_LOSS_S
        crowd = crowd_of(shared_s * clash, tracks.sizes * STEP_S)
        return cls(timed + timed.T + _reappearances(tracks), looks, near & near.T, clash, crowd)


def _rough_motion(tracks: Gallery, calibration: Calibration) -> Floats:
    """The support of motion at the best of three shifts, with every track moved onto one grid."""
    firsts = np.rint((tracks.enters_s - tracks.enters_s.min()) * RATE_HZ).astype(int).tolist()
    signatures = [replace(t.signature, first=first) for t, first in zip(tracks.tracks, firsts, strict=True)]
    together = Gallery(Placed(signature, "", 0) for signature in signatures)
    support = np.array(
        [
            [
                calibration.motion.support(*together.motion_from_start(replace(each, first=each.first + lag)))
                for each in signatures
            ]
            for lag in (0, 2)
        ]
    ).max(0)
    return np.asarray(np.maximum(support, support.T))  # one track's lag is the other's lead


def _reappearances(tracks: Gallery) -> Floats:
    """The support for a track being one that its camera lost a moment before, by where both are."""
    gap_s = tracks.enters_s - tracks.leaves_s[:, None]
    soon = (tracks.cameras[:, None] == tracks.cameras) & (gap_s >= -HANDOVER_S) & (gap_s <= _LONGEST_LOSS_S)
    lost, found = np.nonzero(soon & (tracks.enters_s > tracks.enters_s[:, None]))
    boxes = np.array([track.signature.end_boxes for track in tracks.tracks])
    last, first = boxes[lost, 1], boxes[found, 0]
    moved = lengths(centres(first) - centres(last)) / np.maximum((first[:, 3] + last[:, 3]) / 2, 1)
    spread = _STRAY + _PACE * np.maximum(gap_s[lost, found], 0)
    ratio = np.maximum(_ANYWHERE / spread, 1) * np.exp(-0.5 * (moved / spread) ** 2)
    support = np.zeros(gap_s.shape)
    support[lost, found] = np.log(_JUMPS + (1 - _JUMPS) * ratio)
    return support + support.T
