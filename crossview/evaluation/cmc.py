"""Cumulative matching characteristics."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crossview.arrays import Floats, Ints

RANKS = (1, 5, 10, 20)
_Z = 1.959964  # for 95%


def true_ranks(distances: Floats) -> Ints:
    """[N] the place, from 1, of each row's diagonal entry. A tie counts against it, and so does infinity."""
    return np.asarray((distances <= np.diag(distances)[:, None]).sum(1) + np.isinf(np.diag(distances)))


@dataclass(frozen=True, eq=False)
class Curve:
    """The percentage [K] of probes whose match is among the first 1, 2, ... K, with its 95% interval."""

    rate: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, distances: Floats) -> Self:
        """From distances [2, N, N]: for each direction, the probes against the gallery, pair by pair."""
        pairs = distances.shape[1]
        ranks = np.concatenate([true_ranks(direction) for direction in distances])
        places = np.minimum(np.arange(1, max(RANKS) + 1), pairs)
        rate = (ranks[:, None] <= places).mean(0)
        # Wilson's interval. A pair's two directions mostly succeed together, so they count as one trial.
        share = _Z**2 / pairs
        middle = (rate + share / 2) / (1 + share)
        reach = np.sqrt(share * rate * (1 - rate) + share**2 / 4) / (1 + share)
        return cls(100 * rate, 100 * (middle - reach), 100 * (middle + reach))

    def at(self, rank: int) -> tuple[float, float, float]:
        """The rate, then the ends of its interval."""
        return float(self.rate[rank - 1]), float(self.low[rank - 1]), float(self.high[rank - 1])
