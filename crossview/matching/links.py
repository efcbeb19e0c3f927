"""What speaks for or against each two tracks, in a stretch of a scene, being one person."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.calibration import APPEARANCE, Calibration
from crossview.matching.comparison import colour_cast, compare
from crossview.matching.gallery import Gallery
from crossview.matching.probability import HANDOVER_S, overlaps

_JOIN_SUPPORT = 8.0  # for picking up, in the next clip, just where a track left off
_LOOKALIKE_SHARE = 0.1
_FEWEST_STRANGERS = 3


@dataclass(frozen=True, eq=False)
class Links:
    """Symmetric arrays [N, N]. Supports are log-likelihood ratios.

    Attributes:
        timed: The support of motion and pose, and of continuing across a join between clips.
        looks: The support of appearance.
        at_once: Whether they are in view at the same time.
        clash: Whether they are so in one camera, and therefore two people.
    """

    timed: Floats
    looks: Floats
    at_once: Bools
    clash: Bools

    @classmethod
    def measure(cls, tracks: Gallery, people: Ints, calibration: Calibration) -> Self:
        """Weigh every pair, but for the motion and pose of those already one of `people` [N]."""
        at_once = overlaps(tracks.enters_s, tracks.leaves_s) > HANDOVER_S
        clash = at_once & (tracks.cameras[:, None] == tracks.cameras)
        timed = _JOIN_SUPPORT * np.tril(tracks.chains[:, None] == tracks.chains, -1)
        unknown = np.tril(at_once & ~clash & (people[:, None] != people))
        for at, track in enumerate(tracks.tracks):
            among = np.flatnonzero(unknown[at])
            found = compare(
                track, tracks, align="clock", cues=("motion", "pose"), among=among, calibration=calibration
            )
            timed[at, among] += calibration.support(found.distances, found.evidence_s).sum(1) - found.toll
        return cls(timed + timed.T, _looks(tracks, clash, calibration), at_once, clash)


def _looks(tracks: Gallery, clash: Bools, calibration: Calibration) -> Floats:
    casts = {camera: colour_cast(tracks, camera, tracks) for camera in tracks.camera_names}
    support = np.empty(clash.shape)
    for at, track in enumerate(tracks.tracks):
        found = compare(track, tracks, align="start", cues=["appearance"], cast=casts[track.camera])
        support[at] = calibration.support(found.distances, found.evidence_s)[:, APPEARANCE]
    support = (support + support.T) / 2
    if clash.sum() < 2 * _FEWEST_STRANGERS:
        return support
    # In a team's kit, people known to be different look alike: only a closer likeness than theirs counts.
    lookalike = max(float(np.quantile(support[clash], 1 - _LOOKALIKE_SHARE)), 0.0)
    return np.asarray(support - np.clip(support, 0, lookalike))
