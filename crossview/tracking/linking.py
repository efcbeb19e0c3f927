"""Joining sightings into people. A link in doubt is not made: a split can be mended later."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit, softmax

from crossview.arrays import Bools, Floats
from crossview.tracking.evidence import Pairs, candidates
from crossview.tracking.footage import Footage
from crossview.tracking.judging import log_odds, shipped_stages
from crossview.tracking.looks import cosines
from crossview.tracking.runs import Runs, Table

# The chance that a link needs, round by round. Before each pass but the first, runs are cut where in doubt.
_PASSES = ((0.985, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8), (0.9, 0.8, 0.7), (0.9, 0.7, 0.6, 0.6))
_SURE_CHANCE = 0.94  # to join two long runs, where a mistake costs most
LONG_RUN = 6  # clear sightings
_CHANGE_OF_LOOK = 0.06  # one less the cosine, between the two sides of a long run
_MURK_S, _MURKY = 0.3, 0.7  # clarity is averaged over this time, and is low below this share of its best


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
    stages = shipped_stages()
    runs = settle(Runs.single(Table.of(footage)), lambda runs, pairs: log_odds(runs, pairs, stages))
    sightings = [(moment, index) for moment, seen in footage.keys.items() for index in range(len(seen.boxes))]
    return [Chain(footage, tuple(sightings[row] for row in rows[rows >= 0])) for rows in runs.rows]


def settle(runs: Runs, judge: Callable[[Runs, Pairs], Floats]) -> Runs:
    """Make the safest links first. Longer runs then know their speed and look, which settles more.

    A run can slide from one person to another by steps that each seem safe. So runs are cut again where that
    may have happened, and those links are judged with all that is then known of both sides.

    Args:
        judge: Gives the log odds that each pair is one person.
    """
    for index, least_chances in enumerate(_PASSES):
        if index:
            runs = runs.cut(_murky_places(runs))
            runs = runs.cut(_changes_of_look(runs))
        for least_chance in least_chances:
            pairs = candidates(runs)
            runs = _advance(runs, pairs, judge(runs, pairs), least_chance)
    return runs


def _advance(runs: Runs, pairs: Pairs, odds: Floats, least_chance: float) -> Runs:
    """Each end of a run takes its likeliest partner, if that is likely enough and agrees.

    A wrong link does harm in proportion to the shorter run, so the longer that is, the surer it must be.
    """
    sureness = odds / logit(_SURE_CHANCE)
    longest = np.where(sureness < 1, sureness * LONG_RUN, np.inf)
    likely = np.flatnonzero((odds > logit(least_chance)) & (shorter(runs, pairs) <= longest))
    order = likely[np.argsort(-odds[likely], kind="stable")]
    of_tails, of_heads = (np.unique(ends[order], return_index=True)[1] for ends in (pairs.tails, pairs.heads))
    made = order[np.intersect1d(of_tails, of_heads)]
    return runs.joined(pairs.one[made], pairs.other[made], longest[made])


def shorter(runs: Runs, pairs: Pairs) -> Floats:
    """[P] the length of each pair's shorter run."""
    return np.minimum(runs.lengths[pairs.one], runs.lengths[pairs.other])


def _changes_of_look(runs: Runs) -> Bools:
    """[R, K] the key frame, if any, at which each run's look changes most."""
    weights = runs.clarity[..., None]
    totals, counts = (weights * runs.table.seen.looks[runs.rows]).cumsum(1), weights.cumsum(1)
    fewer = np.minimum(counts, counts[:, -1:] - counts)[..., 0]
    changes = (1 - cosines(totals, totals[:, -1:] - totals)) * fewer / (fewer + LONG_RUN)
    greatest: Bools = changes > np.maximum(changes.max(1, keepdims=True) - 1e-9, _CHANGE_OF_LOOK)
    return np.roll(greatest, 1, axis=1)


def _murky_places(runs: Runs) -> Bools:
    """[R, K] the middle of each stretch in which a run is seen badly or not at all."""
    times_s = runs.table.times_s
    nearness = softmax(-(((times_s[:, None] - times_s) / _MURK_S) ** 2), axis=0)
    clarity = runs.clarity @ nearness
    lowest = (clarity <= np.roll(clarity, 1, axis=1)) & (clarity < np.roll(clarity, -1, axis=1))
    return np.asarray(lowest & (clarity < _MURKY * clarity.max(1, keepdims=True)))
