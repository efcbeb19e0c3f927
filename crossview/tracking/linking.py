"""Joining sightings into people. A link that has a close rival is not made: a split can be mended later."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from crossview.arrays import Floats
from crossview.tracking.boxes import centres
from crossview.tracking.footage import Footage

_LONGEST_GAP_S = 2.0
_RECENT_S = 0.8  # of sightings, from which a chain's speed and size at one end are taken
_ROUNDS = (
    (0.0, 2.5),
    (0.7, 2.5),
    (0.7, 1.5),
    (_LONGEST_GAP_S, 2.0),
    (_LONGEST_GAP_S, 1.0),
    (_LONGEST_GAP_S, 1.0),
)
_NEW_PERSON = 1.0


@dataclass(frozen=True)
class _End:
    """A chain's first or last sighting, with its size and its speed over the background."""

    moment: int
    index: int
    centre: Floats
    size: Floats
    velocity: Floats
    settled: float  # 0..1: how well the velocity is known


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

    @cached_property
    def look(self) -> tuple[Floats, Floats]:
        """The mean colour [bands, 3] where it shows, and how many clear sightings each band has had."""
        weights = self.gather("shown") ** 2 * self.gather("scores")[:, None] + 1e-6
        return (weights[..., None] * self.gather("colours")).sum(0) / weights.sum(0)[:, None], weights.sum(0)

    @cached_property
    def head(self) -> _End:
        return self._end(0)

    @cached_property
    def tail(self) -> _End:
        return self._end(-1)

    def _end(self, end: int) -> _End:
        (moment, index), boxes = self.links[end], self.gather("boxes")
        ages_s = self.footage.times_s[self.moments] - self.footage.times_s[moment]
        recent = np.flatnonzero(np.abs(ages_s) <= _RECENT_S)
        path = np.array(
            [self.footage.camera.carry(centres(boxes[n]), self.moments[n], moment) for n in recent]
        )
        ages_s = ages_s[recent] - ages_s[recent].mean()
        spread = ages_s @ ages_s
        velocity = ages_s @ path / (spread + 0.02)  # shrunk towards rest when the sightings are few
        size = (boxes[end, 2:] + np.median(boxes[recent, 2:], axis=0)) / 2
        return _End(moment, index, centres(boxes[end]), size, velocity, spread / (spread + 0.02))


def link(footage: Footage) -> list[Chain]:
    """Make the safest links first. Longer chains then know their speed and colour, which settles more."""
    chains = [
        Chain(footage, ((moment, index),))
        for moment, seen in footage.keys.items()
        for index in range(len(seen.boxes))
    ]
    fits = {(key, later): footage.agreement(key, later) for key, later in pairwise(footage.keys)}
    for longest_gap_s, lead in _ROUNDS:
        odds = np.full((len(chains), len(chains)), -np.inf)
        ends, starts = (footage.times_s[[chain.moments[end] for chain in chains]] for end in (-1, 0))
        gaps_s = starts - ends[:, None]
        for one, other in np.argwhere((gaps_s > 0) & (gaps_s <= max(longest_gap_s, 1.0))):
            fit = fits.get((chains[one].moments[-1], chains[other].moments[0]))
            if fit is not None or gaps_s[one, other] <= longest_gap_s:
                odds[one, other] = _log_odds(chains[one], chains[other], fit)
        chains = _joined(chains, _clear_choices(odds, lead))
    return chains


def _log_odds(one: Chain, other: Chain, fits: Floats | None) -> float:
    """That the second chain is the first one going on, against its being someone else."""
    footage, tail, head = one.footage, one.tail, other.head
    gap_s = footage.times_s[head.moment] - footage.times_s[tail.moment]
    height = (max(tail.size) + max(head.size)) / 2
    carried = footage.camera.carry(tail.centre, tail.moment, head.moment)
    known = max(tail.settled, head.settled)
    velocity = (tail.velocity + head.velocity) / max(tail.settled + head.settled, 1)
    miss = (head.centre - carried - velocity * gap_s) / height
    drift = gap_s * (0.5 - 0.35 * known + 0.25 * np.linalg.norm(velocity) / height)
    turn = 0.1 * np.linalg.norm(carried - tail.centre) / height
    spread = np.sqrt(0.05**2 + (drift * np.array([1, 0.5])) ** 2 + turn**2)
    place = np.log(0.5 / spread.prod()) + _tail(miss / spread)
    if fits is not None:
        place = np.logaddexp(place, 10 * (fits[tail.index, head.index] - 0.25)) - np.log(2)
    growth = np.log(head.size / tail.size) / (np.array([0.35, 0.1]) + 0.15 * gap_s)
    return float(place + 1 + _tail(growth) + _colour_odds(one, other) - (1.0 + gap_s if fits is None else 0))


def _colour_odds(one: Chain, other: Chain) -> float:
    (colours, counts), (other_colours, other_counts) = one.look, other.look
    noise = 0.5 + 0.5 / counts + 0.5 / other_counts  # the share of it that more sightings do not remove
    scale = np.array([7.0, 3.0, 3.5]) * (0.7 + (colours[:, :1] + other_colours[:, :1]) / 130)
    squares = (((colours - other_colours) / scale) ** 2).sum(1)
    # Each band is evidence for the nearer of two spreads: one person's, or that between people.
    same, apart = noise, noise + 4
    bands = 1.5 * np.log(apart / same) - 3.5 * (np.log1p(squares / same / 4) - np.log1p(squares / apart / 4))
    return float(np.minimum(0.6 * bands.sum(), 4.0) - 1)


def _tail(errors: Floats) -> float:
    """The log density of errors in units of their spread, under Student's t: detectors make outliers."""
    return float(-4 * np.log1p(errors @ errors / 6))


def _clear_choices(odds: Floats, lead: float) -> dict[int, int]:
    """The links of the best assignment that it cannot drop without losing at least `lead`."""
    gains = np.maximum(odds, 0)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    row_gain = gains[rows, columns]
    # Row r takes column c instead: c's own row then takes r's column, or none.
    swaps = gains[:, columns] + gains[:, columns].T - row_gain - row_gain[:, None]
    np.fill_diagonal(swaps, -row_gain)
    return {int(row): int(columns[row]) for row in rows if swaps[row].max() <= -lead}


def _joined(chains: list[Chain], following: dict[int, int]) -> list[Chain]:
    joined = []
    for first in sorted(set(range(len(chains))) - set(following.values())):
        last, links = first, chains[first].links
        while last in following:
            last = following[last]
            links += chains[last].links
        joined.append(chains[first] if last == first else Chain(chains[first].footage, links))
    return joined
