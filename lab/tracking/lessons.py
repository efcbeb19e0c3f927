"""A film as the tracker sees it, with the right answers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from crossview.arrays import Bools, Floats, Ints
from crossview.tracking.boxes import intersection, overlap
from crossview.tracking.evidence import Pairs
from crossview.tracking.footage import Footage
from crossview.tracking.runs import Runs, Table
from lab.tracking.films import Film

_LEAST_FIT, _LEAST_SHOWN = 0.45, 0.04  # for a sighting to be of a person


@dataclass(frozen=True, eq=False)
class Lesson:
    """A film's sightings, with who [N] each one is, or -1 for nobody, and how much [N] of them is shown."""

    table: Table
    people: Ints
    shown: Floats

    @classmethod
    def of(cls, film: Film, footage: Footage) -> "Lesson":
        people, shown = [], []
        for moment, seen in footage.keys.items():
            whole = intersection(film.boxes[moment], np.array([0, 0, *footage.size]))
            fits = overlap(seen.boxes[:, None, None], np.array([whole, film.glimpses[moment]])).max(1)
            # A box round two people is of whichever shows more.
            worths = (fits + film.shown[moment]) * (fits > _LEAST_FIT) * (film.shown[moment] > _LEAST_SHOWN)
            rows, columns = linear_sum_assignment(worths, maximize=True)
            found = np.full(len(fits), -1)
            found[rows] = np.where(worths[rows, columns] > 0, columns, -1)
            people.append(found)
            shown.append(np.where(found >= 0, film.shown[moment, found], _LEAST_SHOWN))
        return cls(Table.of(footage), np.concatenate(people), np.concatenate(shown))

    def answers(self, runs: Runs, pairs: Pairs) -> Bools:
        """A run is whoever it mostly shows near the end at which it meets the other."""
        times_s, keys = self.table.times_s, self.table.keys
        whose = self.people[runs.rows, None] == np.arange(-1, self.people.max() + 1)
        votes = whose * (runs.present * self.shown[runs.rows] ** 2)[..., None]
        people = (np.exp(-np.abs(times_s - times_s[:, None])) @ votes).argmax(2) - 1
        tails, heads = people[pairs.one, keys[pairs.tails]], people[pairs.other, keys[pairs.heads]]
        return np.asarray((tails == heads) & (tails >= 0))

    def blurred(self, rng: np.random.Generator) -> Table:
        """Looks as for strangers in real light, since the network has met the training cast before.

        Some people become another's double, all have something in common, and light varies with place.
        """
        table, people = self.table, self.people + 1
        lengths = np.linalg.norm(table.seen.looks, axis=1, keepdims=True)
        looks, size = table.seen.looks / lengths, table.seen.looks.shape[1]
        weights = (people == np.arange(people.max(initial=0) + 1)[:, None]) * self.shown**2
        usual = weights @ looks / (weights.sum(1, keepdims=True) + 1e-9)
        wanted = usual.copy()
        for person, double in rng.integers(1, len(usual), (rng.integers(len(usual)), 2)):
            wanted[person] += rng.uniform(0.5, 1) * (wanted[double] - wanted[person])
        # A sighting moves as far as it looks like its person, so that a box round two stays a blend of both.
        shares = softmax(8 * looks @ usual[1:].T, axis=1)
        places = table.seen.boxes[:, :2] / table.size
        waves = np.sin(places @ rng.normal(0, 5, (2, size)) + rng.uniform(0, 7, size))
        looks += shares @ (wanted - usual)[1:] + 0.12 * rng.random() ** 2 * rng.normal(size=size)
        looks += 0.15 * rng.random() * waves
        looks *= lengths / np.linalg.norm(looks, axis=1, keepdims=True)
        return replace(table, seen=replace(table.seen, looks=looks))
