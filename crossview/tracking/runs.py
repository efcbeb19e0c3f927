"""Sightings as the rows of one table, and runs of them that are each one person."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.tracking.boxes import centres
from crossview.tracking.footage import Footage
from crossview.tracking.sightings import Sightings
from crossview.vectors import directions


@dataclass(frozen=True, eq=False)
class Table:
    """All N sightings of K key frames, in order.

    Attributes:
        times_s: [K] of the key frames.
        keys: [N] each sighting's key frame, counted among those.
        turns: [K, N, 2] how far the background behind each sighting has slid by each key frame.
        agreements: [N, N] see `Footage.agreement`. It is 0 except from one key frame to the next.
    """

    size: Floats
    times_s: Floats
    keys: Ints
    seen: Sightings
    turns: Floats
    agreements: Floats

    @classmethod
    def of(cls, footage: Footage) -> Self:
        moments, seen = np.array(list(footage.keys)), Sightings.concatenate(list(footage.keys.values()))
        keys = np.repeat(np.arange(len(moments)), [len(each.boxes) for each in footage.keys.values()])
        turns = footage.camera.displacements(centres(seen.boxes), moments[keys])[moments]
        agreements = np.zeros((len(keys), len(keys)), np.float16)
        for key, (moment, later) in enumerate(pairwise(footage.keys)):
            agreements[np.ix_(keys == key, keys == key + 1)] = footage.agreement(moment, later)
        return cls(footage.size, footage.times_s[moments], keys, seen, turns, agreements)

    @cached_property
    def by_key(self) -> Ints:
        """[K, most] the rows of each key frame, padded with -1."""
        places = np.arange(len(self.keys)) - np.searchsorted(self.keys, self.keys)
        rows = np.full((len(self.times_s), places.max(initial=0) + 1), -1)
        rows[self.keys, places] = np.arange(len(self.keys))
        return rows

    def boxes_at(self, rows: Ints, keys: Ints) -> Floats:
        """Where these sightings' boxes [..., 4] would be at other key frames, had only the camera moved."""
        return np.asarray(self.seen.boxes[rows] + self.turns[keys, rows] @ np.eye(2, 4))


@dataclass(frozen=True, eq=False)
class Runs:
    """R runs, as `rows` [R, K]: each one's sighting at each key frame, or -1 where it has none."""

    table: Table
    rows: Ints

    @classmethod
    def single(cls, table: Table) -> Self:
        """Every sighting on its own."""
        own = table.keys[:, None] == np.arange(len(table.times_s))
        return cls(table, np.where(own, np.arange(len(table.keys))[:, None], -1))

    @cached_property
    def present(self) -> Bools:
        return self.rows >= 0

    @cached_property
    def clarity(self) -> Floats:
        """[R, K] of each sighting, and 0 where there is none."""
        return np.asarray(self.present * self.table.seen.clarity[self.rows])

    @cached_property
    def lengths(self) -> Floats:
        """[R] counted in clear sightings."""
        return np.asarray(self.clarity.sum(1))

    @cached_property
    def looks(self) -> Floats:
        """[R, D] of length 1."""
        return directions((self.clarity[:, None] @ self.table.seen.looks[self.rows])[:, 0])

    @cached_property
    def clashes(self) -> Bools:
        """[R, R] whether two runs share a key frame. One person is not seen twice at once."""
        present = self.present.astype(np.float32)
        shared = np.asarray(present @ present.T > 0)
        np.fill_diagonal(shared, False)
        return shared

    @cached_property
    def resemblance(self) -> Floats:
        """[R] the usual cosine between a run's look and those of others seen with it: high in one kit."""
        own = (self.clarity**2).sum(1)
        alike = (self.clarity @ (self.clarity.T @ self.looks) * self.looks).sum(1) - own
        return np.asarray((alike + 0.5) / (self.clarity @ self.clarity.sum(0) - own + 1))

    def joined(self, one: Ints, other: Ints, longest: Floats) -> Self:
        """Join these pairs of runs in order, skipping any that would put a person in two places.

        A pair is also skipped if the `lengths` of both its runs have by then grown beyond its `longest`.
        """
        rows, lengths, homes = self.rows.copy(), self.lengths.copy(), np.arange(len(self.rows))
        for *pair, limit in zip(one, other, longest, strict=True):
            home, guest = homes[pair]
            clash = ((rows[home] >= 0) & (rows[guest] >= 0)).any()
            if not clash and min(lengths[home], lengths[guest]) <= limit:
                rows[home] = np.maximum(rows[home], rows[guest])
                lengths[home] += lengths[guest]
                homes[homes == guest] = home
        return type(self)(self.table, rows[np.unique(homes)])

    def cut(self, starts: Bools) -> Self:
        """Begin a new run at each of these places [R, K]."""
        runs, keys = np.nonzero(self.present)
        parts = np.unique(runs * (starts.shape[1] + 1) + starts.cumsum(1)[runs, keys], return_inverse=True)[1]
        rows = np.full((parts.max(initial=-1) + 1, starts.shape[1]), -1)
        rows[parts, keys] = self.rows[runs, keys]
        return type(self)(self.table, rows)
