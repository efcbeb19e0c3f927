"""Joining sightings into people. A link with a close rival is not made: a split can be mended later."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.tracking.evidence import Evidence, Run
from crossview.tracking.footage import Footage


@dataclass(frozen=True)
class _Round:
    longest_gap_s: float  # besides links from one key frame to the next
    least_chance: float
    sightings: int = 0  # drop runs with fewer good ones, so that a stray box does not rival a person
    split: bool = False  # check the links made so far
    insist: bool = False  # see `Evidence.log_odds`


_GOOD_SCORE = 0.9
_SPLIT_BELOW = -2.5  # log odds
_ROUNDS = (
    _Round(0, 0.99),
    _Round(0, 0.97),
    _Round(0, 0.9),
    _Round(0.7, 0.95),
    _Round(0.7, 0.9, sightings=1),
    _Round(0, 0.98, insist=True),
    _Round(2, 0.95, sightings=2, split=True),
    _Round(2, 0.9),
    _Round(2, 0.8),
    _Round(2, 0.7, split=True),
    _Round(0, 0.9, insist=True),
)


@dataclass(frozen=True, eq=False)
class Chain:
    """One person's sightings in order, each as a key frame's moment and an index among its people."""

    footage: Footage
    links: tuple[tuple[int, int], ...]

    @cached_property
    def moments(self) -> list[int]:
        return [moment for moment, _ in self.links]

    def gather(self, field: str) -> Floats:
        """One of the arrays of `Sightings`, along the chain."""
        return np.array([getattr(self.footage.keys[moment], field)[index] for moment, index in self.links])


def link(footage: Footage) -> list[Chain]:
    """Make the safest links first. Longer runs then know their speed and colour, which settles more."""
    evidence = Evidence(footage)
    runs = [[row] for row in range(len(evidence.sightings))]
    for step in _ROUNDS:
        if step.split:
            runs = [part for run in runs for part in _split(run, evidence)]
        needed = min(step.sightings, len(footage.keys))
        runs = [run for run in runs if (evidence.scores[run] >= _GOOD_SCORE).sum() >= needed]
        if not runs:
            break
        one, other, odds = evidence.log_odds(runs, step.longest_gap_s, step.insist)
        made = chances(one, other, odds) > step.least_chance
        # Chances are approximate, so two links could claim one run. Keying by it keeps only one.
        preceding = dict(zip(other[made].tolist(), one[made].tolist(), strict=True))
        runs = _joined(runs, {earlier: later for later, earlier in preceding.items()})
    return [Chain(footage, tuple(evidence.sightings[row] for row in run)) for run in runs]


def chances(one: Ints, other: Ints, log_odds: Floats) -> Floats:
    """The probability of each link, when each run goes on at most once and is reached at most once.

    This is belief propagation for data association (Williams and Lau, 2014).
    """

    def rivals(owners: Ints, claims: Floats) -> Floats:
        return np.asarray(1 + np.maximum(np.bincount(owners, claims)[owners] - claims, 0))

    odds = claims = np.exp(np.clip(log_odds, -30, 30))
    for _ in range(25):
        claims = odds / rivals(other, odds / rivals(one, claims))
    return claims / (claims + rivals(one, claims))


def _split(run: Run, evidence: Evidence) -> list[Run]:
    """Cut a run wherever its colours change for good: it slid from one person to another in a crowd."""
    if len(run) < 4 or (odds := evidence.sameness(run)).min() > _SPLIT_BELOW:
        return [run]
    cut = int(odds.argmin()) + 1
    return _split(run[:cut], evidence) + _split(run[cut:], evidence)


def _joined(runs: list[Run], following: dict[int, int]) -> list[Run]:
    joined = []
    for index in sorted(set(range(len(runs))) - set(following.values())):
        joined.append(list(runs[index]))
        while index in following:
            index = following[index]
            joined[-1] += runs[index]
    return joined
