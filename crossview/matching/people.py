"""A scene's people, kept up to date one stretch of time at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.calibration import Calibration
from crossview.matching.gallery import Gallery
from crossview.matching.grouping import Doubt, Pair, group
from crossview.matching.links import Links
from crossview.matching.probability import HANDOVER_S
from crossview.matching.signature import Placed

NOBODY = -1

# Tracks that enter up to so long before and after the first stale one are grouped anew with it.
_BEFORE_S, STRETCH_S = 20.0, 70.0
_CONTEXT_S = 10.0
_MOST_TRACKS = 600  # grouped anew at once, and as many again for context
_MOST_PEOPLE = 200  # who may be recognised by their looks, the nearest in time first


@dataclass(frozen=True, eq=False)
class Roster:
    """Every track of a scene, without its features, as arrays [N]. `regroup` updates the last two.

    Attributes:
        cameras: A number for each camera.
        people: A number for each person, lower for older ones, or `NOBODY`.
        stale: Whether the track is new, has moved in time, has a new verdict, or enters during a stale
            track that lasts longer than `STRETCH_S`.
    """

    cameras: Ints
    enters_s: Floats
    leaves_s: Floats
    people: Ints
    stale: Bools

    @classmethod
    def of(cls, tracks: Sequence[Placed]) -> Self:
        """A scene in which nobody has been grouped yet."""
        laid_out, count = Gallery(tracks), len(tracks)
        return cls(
            laid_out.cameras,
            laid_out.enters_s,
            laid_out.leaves_s,
            np.full(count, NOBODY),
            np.ones(count, bool),
        )


class Change(NamedTuple):
    """The outcome for one stretch.

    Attributes:
        tracks: [K] those that were grouped anew.
        probability: [K] of each one's link to its person, or NaN if it is alone.
        merged: For each person who is no more, the one who took their tracks.
        split: For each new person made of another's tracks, that other.
        doubts: Those that involve `tracks`.
    """

    tracks: Ints
    probability: Floats
    merged: dict[int, int]
    split: dict[int, int]
    doubts: list[Doubt]


def find_people(tracks: Sequence[Placed], calibration: Calibration | None = None) -> Ints:
    """A number [N] for each track's person, over a whole scene."""
    roster = Roster.of(tracks)
    for _ in regroup(roster, lambda wanted: [tracks[at] for at in wanted], calibration=calibration):
        pass
    return roster.people


def regroup(
    roster: Roster,
    load: Callable[[list[int]], Sequence[Placed]],
    confirmed: Sequence[Pair] = (),
    rejected: Sequence[Pair] = (),
    calibration: Calibration | None = None,
) -> Iterator[Change]:
    """Group the stale tracks and their neighbours in time, earliest first; leave the rest as they are.

    Args:
        load: Gives the tracks at some indices. Only a stretch's are asked for at a time.
        confirmed: Pairs of tracks that a reviewer says are one person, the overriding ones first.
        rejected: Pairs that a reviewer says are two.
    """
    unused = int(roster.people.max(initial=NOBODY)) + 1
    while roster.stale.any():
        free = _next_stretch(roster)
        settled = ~roster.stale
        settled[free] = False
        from_s = roster.enters_s[free].min() - _CONTEXT_S
        to_s = roster.leaves_s[free].max() + _CONTEXT_S
        index = np.concatenate([free, _context(roster, settled, free, confirmed, from_s, to_s)])
        tracks = Gallery(
            track.during(from_s, to_s) if track.leaves_s > from_s and track.enters_s < to_s else track
            for track in load(index.tolist())
        )

        # Settled tracks start in their person's group, and the others alone.
        start = np.where(settled[index], roster.people[index], -1 - np.arange(len(index)))
        row_of = _rows(roster, settled, index)
        together, apart = (
            [(row_of[one], row_of[other]) for one, other in pairs if min(row_of[one], row_of[other]) >= 0]
            for pairs in (confirmed, [*rejected, *_clashes(roster, np.flatnonzero(row_of >= 0), row_of)])
        )
        links = Links.measure(tracks, start, calibration or Calibration.of(tracks[0].signature.version))
        labels, probability, doubts = group(links, start, together, apart)

        affected = np.flatnonzero(row_of >= 0)
        merged, split = _renumber(roster, affected, labels[row_of[affected]], settled[affected], unused)
        unused = max(unused, int(roster.people.max()) + 1)
        roster.stale[free] = False
        doubts = [
            Doubt(int(index[one]), int(index[other]), chance)
            for one, other, chance in doubts
            if min(one, other) < len(free)
        ]
        yield Change(free, probability[: len(free)], merged, split, doubts)


def _next_stretch(roster: Roster) -> Ints:
    since_s = roster.enters_s - roster.enters_s[roster.stale].min()
    near = np.flatnonzero((since_s >= -_BEFORE_S) & (since_s <= STRETCH_S))
    if len(near) > _MOST_TRACKS:  # keep the earliest stale tracks, and of the others the nearest
        near = near[np.lexsort((~roster.stale[near], np.abs(since_s[near])))[:_MOST_TRACKS]]
    return near


def _context(
    roster: Roster, settled: Bools, free: Ints, confirmed: Sequence[Pair], from_s: float, to_s: float
) -> Ints:
    """Settled tracks to weigh the free ones against: those at hand, and each person's longest."""
    away_s = np.maximum(roster.enters_s - to_s, from_s - roster.leaves_s)
    by_distance = np.flatnonzero(settled)[np.argsort(away_s[settled], kind="stable")]
    at_hand = by_distance[away_s[by_distance] < 0][:_MOST_TRACKS]

    people, nearest = np.unique(roster.people[by_distance], return_index=True)
    wanted = np.union1d(people[np.argsort(nearest)][:_MOST_PEOPLE], roster.people[free])
    theirs = np.flatnonzero(settled & np.isin(roster.people, wanted))
    by_length = theirs[np.argsort((roster.enters_s - roster.leaves_s)[theirs], kind="stable")]
    samples = by_length[np.unique(roster.people[by_length], return_index=True)[1]]

    pairs = np.array(confirmed, int).reshape(-1, 2)
    vouched = pairs[np.isin(pairs, free).any(1)].ravel()
    return np.unique(np.concatenate([at_hand, samples, vouched[settled[vouched]]]))


def _rows(roster: Roster, settled: Bools, index: Ints) -> Ints:
    """For every track [N], its row among `index`, or else a row of its settled person, or else -1."""
    row_of_person = np.full(roster.people.max() + 2, -1)
    row_of_person[roster.people[index[settled[index]]]] = np.flatnonzero(settled[index])
    row_of = np.where(settled, row_of_person[roster.people], -1)
    row_of[index] = np.arange(len(index))
    return row_of


def _clashes(roster: Roster, among: Ints, row_of: Ints) -> list[Pair]:
    """Pairs of tracks that one camera sees at once, one pair for each two rows."""
    among = among[np.lexsort((roster.enters_s[among], roster.cameras[among]))]
    cameras, enters_s, leaves_s = roster.cameras[among], roster.enters_s[among], roster.leaves_s[among]
    found, earlier, step = [np.empty((0, 2), int)], np.arange(len(among) - 1), 1
    while len(earlier):  # compare each track with the `step`th after it, while that one enters in time
        later = earlier + step
        close = (cameras[later] == cameras[earlier]) & (enters_s[later] < leaves_s[earlier] - HANDOVER_S)
        lasting = close & (leaves_s[later] - enters_s[later] > HANDOVER_S)
        found.append(among[np.stack([earlier[lasting], later[lasting]], axis=1)])
        earlier, step = earlier[close & (later + 1 < len(among))], step + 1
    pairs = np.concatenate(found)
    distinct = np.unique(row_of[pairs] @ [len(row_of), 1], return_index=True)[1]
    return [(one, other) for one, other in pairs[distinct].tolist()]


def _renumber(
    roster: Roster, tracks: Ints, labels: Ints, settled: Bools, unused: int
) -> tuple[dict[int, int], dict[int, int]]:
    """Give each group a person's number, keeping old ones where possible. Returns merges and splits."""
    before = roster.people[tracks]
    votes = Counter(zip(before.tolist(), labels.tolist(), strict=True))
    anchored = set(zip(before[settled].tolist(), labels[settled].tolist(), strict=True))
    # A person follows their settled tracks, or else most of their tracks; of several, the oldest stays.
    ordered = sorted((key for key in votes if key[0] != NOBODY), key=lambda k: (k not in anchored, -votes[k]))
    home: dict[int, int] = {}
    source: dict[int, int] = {}
    for person, label in ordered:
        home.setdefault(person, label)
        source.setdefault(label, person)
    number = {label: person for person, label in sorted(home.items(), reverse=True)}
    fresh = [label for label in dict.fromkeys(labels.tolist()) if label not in number]
    number |= {label: unused + at for at, label in enumerate(fresh)}
    roster.people[tracks] = [number[label] for label in labels.tolist()]

    remaining = set(np.unique(roster.people).tolist())
    merged = {person: number[label] for person, label in home.items() if person not in remaining}
    return merged, {number[label]: source[label] for label in fresh if label in source}
