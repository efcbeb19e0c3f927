"""Joining the tracks of a stretch of a scene into people, surest first."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.links import Links
from crossview.matching.looks import FULL_LOOK_S
from crossview.matching.probability import odds_of
from crossview.matching.ranking import MATCH_PROBABILITY, UNCERTAIN_PROBABILITY

Pair = tuple[int, int]
Value = TypeVar("Value", bound=np.generic)

_JOIN_PROBABILITY = 0.6
_MISFIT_SUPPORT = -3.0  # the log odds that a track is in the wrong group, or holds two people
_MOST_MISFITS = 1 / 3  # as a share of their group's evidence
_FEWEST_TO_OUST = 3  # tracks in a group, before its word is taken against a track of another
_MENDINGS = 3


class Doubt(NamedTuple):
    """Two tracks whose people may or may not be one: worth a reviewer's look."""

    one: int
    other: int
    probability: float


class Grouping(NamedTuple):
    """A label [N] for each track's person, and the probability [N] of the link that put it there.

    A track that was joined to nothing has NaN.
    """

    labels: Ints
    probability: Floats
    doubts: list[Doubt]


def group(links: Links, labels: Ints, confirmed: Iterable[Pair], apart: Iterable[Pair]) -> Grouping:
    """Join groups of tracks while some pair of groups is probably one person.

    Evidence adds up over the groups' tracks, so a third camera settles what two could not. Groups that
    one camera sees at once are never joined, and they compete for any group that could be either. Where
    a few tracks are all that keeps two groups apart, those tracks are put out and placed anew.

    Args:
        labels: [N] the groups to start from. They are never taken apart.
        confirmed: Pairs to join first, in this order, wherever that breaks no rule.
        apart: Pairs never to join.
    """
    barred, probability = links.clash.copy(), np.full(len(labels), np.nan)
    for one, other in apart:
        barred[one, other] = barred[other, one] = True
    for one, other in confirmed:
        if not barred[np.ix_(labels == labels[one], labels == labels[other])].any():
            labels = np.where(labels == labels[other], labels[one], labels)
            probability[[one, other]] = 1

    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    groups = _Groups(links, barred, sizes[labels] == 1, labels, probability)
    groups.join()
    for _ in range(_MENDINGS):
        if not groups.mend():
            break
        groups.join()
    return Grouping(groups.labels, probability, groups.doubts())


@dataclass(eq=False)
class _Groups:
    """N tracks in G groups, numbered from 0.

    Attributes:
        barred: [N, N] which tracks cannot be one person.
        loose: [N] which may be put out of their group again.
        unsure: The probability of each join that was made in doubt, by the two tracks that show it best.
    """

    links: Links
    barred: Bools
    loose: Bools
    labels: Ints
    probability: Floats
    unsure: dict[Pair, float] = field(default_factory=dict)

    def join(self) -> None:
        while joins := self._best_pairs(_JOIN_PROBABILITY):
            for (one, other), chance in joins.items():
                self._merge(one, other, chance)
            self._renumber()

    def mend(self) -> bool:
        """Join groups that fit but for a few tracks of the one, which go free. Says whether any did."""
        members, say = self._members(), self.links.looks.say
        timed = (members @ self.links.timed).T
        misfits = (members @ self.barred).T | (timed < _MISFIT_SUPPORT)  # [N, G]
        support = members @ np.where(misfits, _MISFIT_SUPPORT, timed) + self._untimed_support(members)
        too_many = members @ (misfits * say[:, None]) >= _MOST_MISFITS * (members @ say)[:, None]
        held = members @ (misfits & ~self.loose[:, None])
        support[too_many | held | ~(members @ misfits) | (members.sum(1) < _FEWEST_TO_OUST)] = -np.inf
        better = np.maximum(support, support.T)
        mends = _mutual_best(np.where(expit(better) >= _JOIN_PROBABILITY, better, -np.inf))
        for pair in mends:
            one, other = pair if support[pair] >= support.T[pair] else pair[::-1]
            ousted = np.flatnonzero((self.labels == one) & misfits[:, other])
            self.labels[ousted], self.probability[ousted] = len(support) + ousted, np.nan
            self._merge(one, other, float(expit(better[pair])))
        self._renumber()
        return bool(mends)

    def doubts(self) -> list[Doubt]:
        """The doubtful joins that still stand, and the likeliest of those that were not made."""
        doubts = {
            pair: chance for pair, chance in self.unsure.items() if np.ptp(self.labels[list(pair)]) == 0
        }
        doubts |= {
            self._clearest(*pair): chance for pair, chance in self._best_pairs(UNCERTAIN_PROBABILITY).items()
        }
        return [Doubt(*pair, chance) for pair, chance in doubts.items()]

    def _members(self) -> csr_array:
        """[G, N] which tracks each group has."""
        return csr_array((np.ones(len(self.labels), bool), (self.labels, np.arange(len(self.labels)))))

    def _renumber(self) -> None:
        self.labels = np.unique(self.labels, return_inverse=True)[1]

    def _merge(self, one: int, other: int, chance: float) -> None:
        if chance < MATCH_PROBABILITY:
            self.unsure[self._clearest(one, other)] = chance
        self.labels[self.labels == other] = one
        self.probability[(self.labels == one) & np.isnan(self.probability)] = chance

    def _best_pairs(self, least: float) -> dict[Pair, float]:
        """The groups that are each other's best fit with at least some probability, and that probability."""
        members = self._members()
        excludes = _between(members, self.barred)
        support = _between(members, self.links.timed) + self._untimed_support(members)
        support[excludes] = -np.inf
        odds = odds_of(support)
        against = odds @ excludes
        chance = odds / (1 + odds + against + against.T)
        return {
            pair: float(chance[pair]) for pair in _mutual_best(np.where(chance >= least, support, -np.inf))
        }

    def _untimed_support(self, members: csr_array) -> Floats:
        """[G, G] the log odds that two groups are one person, by their looks and the number of people."""
        looks = self.links.looks.pooled(members)
        # Someone in view at about the same time is one of the crowd; at another time, one of all.
        crowd = members @ self.links.crowd / members.sum(1)
        everyone = max(np.minimum(looks.say / FULL_LOOK_S, 1).sum(), 2)
        choices = np.where(_between(members, self.links.near), np.sqrt(np.outer(crowd, crowd)), everyone)
        support = looks.support() - np.log(choices)
        np.fill_diagonal(support, -np.inf)
        return np.asarray(support)

    def _clearest(self, one: int, other: int) -> Pair:
        """The track of each group that best shows why they might be one, the lower first."""
        ones, others = np.flatnonzero(self.labels == one), np.flatnonzero(self.labels == other)
        looks = self.links.looks
        alike = looks.rows[ones] @ looks.rows[others].T / FULL_LOOK_S  # more for tracks that were seen well
        clarity = self.links.timed[np.ix_(ones, others)] + alike
        row, column = np.unravel_index(clarity.argmax(), clarity.shape)
        first, second = sorted([int(ones[row]), int(others[column])])
        return first, second


def _between(members: csr_array, pairs: NDArray[Value]) -> NDArray[Value]:
    """For each two groups, the sum over their tracks' pairs [N, N]; for truth values, whether any holds."""
    return np.asarray(members @ (members @ pairs).T)


def _mutual_best(scores: Floats) -> list[Pair]:
    best = scores.argmax(1).tolist()
    return [
        (one, other)
        for one, other in enumerate(best)
        if one < other and best[other] == one and np.isfinite(scores[one, other])
    ]
