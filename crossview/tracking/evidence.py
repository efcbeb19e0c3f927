"""How likely it is that one run of sightings is continued by another.

The weights of motion, overlap, size and colour were fitted to rendered scenes of people walking and playing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.tracking.boxes import around, centres, covered
from crossview.tracking.footage import Footage
from crossview.tracking.sightings import SURE, Sightings

# A person's place is two numbers: across the frame, and the level of their feet, which stands for depth.
# These are the spreads of each, in body heights and seconds.
_NOISE = np.array([0.04, 0.02])
_NOISE_WHEN_HIDDEN = np.array([0.06, 0.3])
_SPEED = np.array([0.5, 0.15])
_SWERVE = np.array([0.2, 0.05])  # the change of speed in a second
_TURN_ERROR = 0.06  # as a share of the camera's own movement
_RECENT = 12  # sightings that say where a run is going
_COLOUR_NOISE = np.array([4, 1.5, 2])  # CIELAB, in the darker middle tones
_ANOTHER_GARMENT = (
    15  # a difference of colour, squared and in units of its noise, that light does not explain
)
_VETO = -8  # log odds from colour that no motion outweighs

Run = list[int]
"""Sightings of one person in order of time, as rows of the `Evidence`."""


@dataclass(frozen=True)
class _Ends:
    """One end of each of R runs."""

    rows: Ints  # [R]
    heights: Floats  # [R] pixels
    states: Floats  # [R, 2, 2]: for each part of the place, its value and its speed over the background
    covariances: Floats  # [R, 2, 2, 2]


class Evidence:
    """All N sightings of some footage as rows, key frame after key frame."""

    def __init__(self, footage: Footage) -> None:
        keys = footage.keys
        self.sightings = [
            (moment, index) for moment, seen in keys.items() for index in range(len(seen.boxes))
        ]
        self._moments = np.array([moment for moment, _ in self.sightings], int)
        self._times_s = footage.times_s[self._moments]
        boxes, self.scores, self._colours, self._shown, self._doubts = (
            np.concatenate([getattr(seen, name) for seen in keys.values()])
            for name in ("boxes", "scores", "colours", "shown", "doubts")
        )
        self._places, self._heights = boxes[:, :2] + boxes[:, 2:] * [0.5, 1], boxes[:, 2:].max(1)
        self._plain = np.concatenate([_in_plain_view(seen, footage.size) for seen in keys.values()])
        self._turns = footage.camera.displacements(centres(boxes), self._moments)
        self._agreements = np.full((len(boxes), len(boxes)), np.nan, np.float32)  # only for adjacent keys
        for key, later in pairwise(keys):
            self._agreements[np.ix_(self._moments == key, self._moments == later)] = footage.agreement(
                key, later
            )

    def log_odds(self, runs: Sequence[Run], longest_gap_s: float, insist: bool) -> tuple[Ints, Ints, Floats]:
        """Pairs of runs that meet at adjacent key frames or across a gap, and the odds of each [P].

        To insist is to hold that someone alone in plain view does not vanish, however wildly they move.
        """
        tails, heads = self._ends([run[::-1] for run in runs]), self._ends(runs)
        gaps_s = self._times_s[heads.rows] - self._times_s[tails.rows, None]
        agreements = self._agreements[np.ix_(tails.rows, heads.rows)]
        pairs = one, other = np.nonzero((gaps_s > 0) & (gaps_s <= longest_gap_s) | ~np.isnan(agreements))
        growth = np.log(tails.heights[one] / heads.heights[other])
        colour = self._colour(runs, one, other)
        odds = self._motion(tails, heads, one, other) + np.where(colour > _VETO, colour, -np.inf)
        odds += np.nan_to_num(9.7 * agreements[pairs] - 4.2) - 0.9 * np.log1p((growth / 0.15) ** 2)
        if insist:
            plain = self._plain[tails.rows[one]] + self._plain[heads.rows[other]]
            odds += 5 * plain * ~np.isnan(agreements[pairs])
        return one, other, odds - 0.3 * gaps_s[pairs]

    def sameness(self, run: Run) -> Floats:
        """The log odds [len(run) - 1], by colour alone, that one person is on both sides of each link."""
        cuts = np.arange(1, len(run))
        sides = [run[:cut] for cut in cuts] + [run[cut:] for cut in cuts]
        return self._colour(sides, cuts - 1, cuts - 1 + len(cuts))

    def _ends(self, runs: Sequence[Run]) -> _Ends:
        """Fit a steady speed to the first few sightings of each run, trusting the nearest and clearest."""
        rows = np.array([(run[:_RECENT] + [-1] * _RECENT)[:_RECENT] for run in runs])
        ends, real = rows[:, 0], rows >= 0
        ages_s = self._times_s[rows] - self._times_s[ends, None]
        weights = real * (1.1 - self._doubts[rows]) * np.exp(-np.abs(ages_s))
        heights = np.average(self._heights[rows], 1, weights)
        places = self._places[rows] + self._turns[self._moments[ends, None], rows]
        variances = (_NOISE + self._doubts[rows, None] * _NOISE_WHEN_HIDDEN) ** 2
        variances += _SWERVE**2 * np.abs(ages_s[..., None]) ** 3
        precisions = real[..., None] / variances / heights[:, None, None] ** 2
        terms = np.stack([np.ones_like(ages_s), ages_s], axis=-1)
        normal = np.einsum("rkd,rki,rkj->rdij", precisions, terms, terms)
        normal[..., 1, 1] += 1 / (_SPEED * heights[:, None]) ** 2
        covariances = np.linalg.inv(normal)
        states = covariances @ np.einsum("rkd,rki,rkd->rdi", precisions, terms, places)[..., None]
        return _Ends(ends, heights, states[..., 0], covariances)

    def _motion(self, tails: _Ends, heads: _Ends, one: Ints, other: Ints) -> Floats:
        """Carry each tail across its gap, as a Kalman filter would, and see how far it is from the head."""
        gaps_s = self._times_s[heads.rows[other]] - self._times_s[tails.rows[one]]
        turns = self._turns[self._moments[heads.rows[other]], tails.rows[one]]
        heights = (tails.heights[one] + heads.heights[other])[:, None, None] / 2
        gaps_s = gaps_s[:, None, None, None]
        steps = np.eye(2) + gaps_s * [[0, 1], [0, 0]]
        misses = heads.states[other] - (steps @ tails.states[one, ..., None])[..., 0]
        misses[..., 0] -= turns
        spreads = steps @ tails.covariances[one] @ steps.mT + heads.covariances[other]
        spreads[..., 0, 0] += _TURN_ERROR**2 * (turns**2).sum(1, keepdims=True)
        powers = np.array([[3, 2], [2, 1]])
        spreads = spreads / heights[..., None] ** 2 + _SWERVE[:, None, None] ** 2 * gaps_s**powers / powers
        misses /= heights
        squares = (misses * np.linalg.solve(spreads, misses[..., None])[..., 0]).sum(-1)
        vagueness = np.log(np.linalg.det(spreads[:, 0]) / _SPEED[0] ** 2)
        return np.asarray(-np.log1p(squares / 6) @ [2.25, 1.4] - 0.65 * vagueness)

    def _colour(self, runs: Sequence[Run], one: Ints, other: Ints) -> Floats:
        """Each band of the body speaks for or against, as loudly as it has been seen well in both runs."""
        rows, starts = np.concatenate(runs), np.cumsum([0, *map(len, runs[:-1])])
        weights = (self._shown[rows] * self.scores[rows, None]) ** 2 + 1e-6
        counts = np.add.reduceat(weights, starts)
        colours = np.add.reduceat(weights[..., None] * self._colours[rows], starts) / counts[..., None]
        scale = _COLOUR_NOISE * (0.5 + (colours[one, :, :1] + colours[other, :, :1]) / 70)
        squares = (((colours[one] - colours[other]) / scale) ** 2).sum(-1) / 4
        same = 0.5 + 0.5 / counts[one] + 0.5 / counts[other]  # the variance for one person; two have more
        apart = same + 6
        bands = 0.21 * np.log(apart / same) - 0.4 * (np.log1p(squares / same) - np.log1p(squares / apart))
        bands -= np.log1p((squares / same / _ANOTHER_GARMENT) ** 2)
        return np.asarray(bands.sum(1))


def _in_plain_view(seen: Sightings, size: Floats) -> Floats:
    """For each person, near 1 if they are surely there, clear of the frame's sides and of everyone else."""
    boxes = seen.boxes
    margins = np.minimum(boxes[:, 0], size[0] - boxes[:, 0] - boxes[:, 2]) / boxes[:, 2:].max(1)
    others = (seen.scores >= SURE) & ~np.eye(len(boxes), dtype=bool)
    crowding = (covered(around(centres(boxes), boxes[:, 2:] * [1.5, 1])[:, None], boxes) * others).sum(1)
    sureness = np.clip(1 - 4 * seen.doubts, 0, 1)
    return np.asarray(sureness * np.clip(0.5 + 2 * margins, 0, 1) * np.exp(-3 * crowding))
