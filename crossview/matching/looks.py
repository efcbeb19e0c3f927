"""How far appearance tells apart the people of one stretch of a scene."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from crossview.arrays import Floats
from crossview.matching.calibration import CueScale
from crossview.matching.comparison import colour_cast
from crossview.matching.gallery import Gallery
from crossview.vectors import directions

FULL_LOOK_S = 4.0  # seeing a track for longer does not add to its say in how its person looks
_LOOKALIKE_SHARE = 0.1
_INDISTINCT = 0.02  # distances well below this say no more than it does


@dataclass(frozen=True, eq=False)
class Looks:
    """The appearance of N tracks, or of N groups of them.

    Attributes:
        rows: [N, A] each one's summed directions, as one camera would see them all, weighted by `say`.
        say: [N] the evidence behind each, in seconds.
        lookalike: The distance that speaks neither for nor against among these people.
    """

    rows: Floats
    say: Floats
    lookalike: float
    scale: CueScale

    @classmethod
    def of(cls, tracks: Gallery, beside_s: Floats, scale: CueScale) -> Self:
        """In one kit, people known to be different look alike: only a closer likeness than theirs counts.

        Args:
            beside_s: [N, N] how long one camera sees both. A brief pair may be the tracker's slip.
        """
        cast = colour_cast(tracks, tracks.camera_names[tracks.looks[1].argmax()], tracks)
        rows = directions(tracks.appearance - cast[tracks.cameras])
        say = np.minimum(tracks.appearance_s, FULL_LOOK_S)
        lookalike = scale.neutral
        if (strangers := beside_s > 0).any():
            apart, weights = _distances(rows)[strangers], beside_s[strangers]
            closest = np.quantile(apart, _LOOKALIKE_SHARE, weights=weights, method="inverted_cdf")
            lookalike = min(float(closest), lookalike)
        return cls(rows * say[:, None], say, lookalike, scale)

    def pooled(self, members: csr_array) -> Self:
        """The looks of G groups, given `members` [G, N]. Light and viewpoint average out over a group."""
        return replace(self, rows=members @ self.rows, say=members @ self.say)

    def support(self) -> Floats:
        """[N, N] the log-likelihood ratio of being one person.

        It follows the ratio of distances, since all of them are small in one kit. At the method's own
        neutral distance it has the method's slope.
        """
        closer = (self.lookalike + _INDISTINCT) / (_distances(directions(self.rows)) + _INDISTINCT)
        belief = self.scale.belief(np.minimum.outer(self.say, self.say))
        return np.asarray(belief * self.scale.gain * (self.scale.neutral + _INDISTINCT) * np.log(closer))


def _distances(rows: Floats) -> Floats:
    return np.asarray(np.maximum(1 - rows @ rows.T, 0))
