"""Joining the tracks of a stretch of a scene into people, surest first."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.distances import ratio
from crossview.matching.links import Links
from crossview.matching.probability import odds_of
from crossview.matching.ranking import MATCH_PROBABILITY, UNCERTAIN_PROBABILITY

Pair = tuple[int, int]

_JOIN_PROBABILITY = 0.6
_FULL_LOOK_S = 4.0  # seeing a track for longer does not add to its say in how its person looks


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


def group(
    links: Links, seen_s: Floats, labels: Ints, confirmed: Iterable[Pair], apart: Iterable[Pair]
) -> Grouping:
    """Join groups of tracks while some pair of groups is probably one person.

    Evidence adds up over the groups' tracks, so a third camera settles what two could not. Groups that
    one camera sees at once are never joined, and they compete for any group that could be either.

    Args:
        seen_s: [N] each track's appearance evidence.
        labels: [N] the groups to start from.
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

    say, doubts = np.minimum(seen_s, _FULL_LOOK_S), []
    while True:
        labels = np.unique(labels, return_inverse=True)[1]
        support, chance = _weigh(links, say, labels, barred)
        joins = _mutual_best(np.where(chance >= _JOIN_PROBABILITY, support, -np.inf))
        open_pairs = joins or _mutual_best(np.where(chance >= UNCERTAIN_PROBABILITY, support, -np.inf))
        doubts += [
            Doubt(*_clearest(links, say, labels == one, labels == other), float(chance[one, other]))
            for one, other in open_pairs
            if chance[one, other] < MATCH_PROBABILITY
        ]
        if not joins:
            return Grouping(labels, probability, doubts)
        for one, other in joins:
            labels[labels == other] = one
            probability[(labels == one) & np.isnan(probability)] = chance[one, other]


def _weigh(links: Links, say: Floats, labels: Ints, barred: Bools) -> tuple[Floats, Floats]:
    """For each two groups [G, G], the log odds and the probability that they are one person."""
    members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))

    def total(pairs: Floats | Bools) -> Floats:
        return np.asarray(members @ (members @ pairs).T)

    excludes = total(barred) > 0
    looks = ratio(total(links.looks * np.outer(say, say)), np.outer(members @ say, members @ say))
    # Someone in view at about the same time is one of the crowd; someone seen at another time, one of all.
    crowd = 1 + members @ links.clash.sum(1) / np.bincount(labels)
    everyone = max(np.minimum(members @ say / _FULL_LOOK_S, 1).sum(), 2)
    choices = np.where(total(links.near) > 0, np.sqrt(np.outer(crowd, crowd)), everyone)
    support = total(links.timed) + looks - np.log(choices)
    support[excludes | np.eye(len(crowd), dtype=bool)] = -np.inf
    odds = odds_of(support)
    against = odds @ excludes
    return support, np.asarray(odds / (1 + odds + against + against.T))


def _mutual_best(scores: Floats) -> list[Pair]:
    best = scores.argmax(1).tolist()
    return [
        (one, other)
        for one, other in enumerate(best)
        if one < other and best[other] == one and np.isfinite(scores[one, other])
    ]


def _clearest(links: Links, say: Floats, one: Bools, other: Bools) -> Pair:
    """The track of each group that best shows why they might be one."""
    ones, others = np.flatnonzero(one), np.flatnonzero(other)
    among = np.ix_(ones, others)
    clarity = links.timed[among] + links.looks[among] + np.minimum.outer(say[ones], say[others])
    row, column = np.unravel_index(clarity.argmax(), clarity.shape)
    return int(ones[row]), int(others[column])
