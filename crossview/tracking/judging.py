"""Weighing the evidence for each pair of runs, with small networks that were trained on rendered crowds.

The first sees a pair alone. Each later one also sees what the one before made of the pair's rivals.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from safetensors.numpy import load_file
from scipy.sparse import csr_array
from scipy.special import expit

from crossview.arrays import Floats
from crossview.cues.shipped import WEIGHTS_DIR
from crossview.tracking.evidence import Pairs
from crossview.tracking.runs import Runs

STAGES, LAYERS = 3, 3

Stage = Sequence[Floats]
"""A perceptron's layers, each a matrix [inputs + 1, outputs] whose last row is the bias."""


@cache
def shipped_stages() -> tuple[Stage, ...]:
    stored = load_file(WEIGHTS_DIR / "tracker-links.safetensors")
    return tuple(
        tuple(stored[f"{stage}.{layer}"].astype(np.float32) for layer in range(LAYERS))
        for stage in range(STAGES)
    )


def log_odds(runs: Runs, pairs: Pairs, stages: Sequence[Stage]) -> Floats:
    """[P] that each pair is one person."""
    odds = perceive(stages[0], pairs.features)
    for stage in stages[1:]:
        odds = perceive(stage, with_rivals(runs, pairs, odds))
    return odds


def perceive(stage: Stage, features: Floats) -> Floats:
    for layer in stage[:-1]:
        features = np.maximum(features @ layer[:-1] + layer[-1], 0)
    return np.asarray(features @ stage[-1][:-1, 0] + stage[-1][-1, 0])


def with_rivals(runs: Runs, pairs: Pairs, odds: Floats) -> Floats:
    """The features, and the claims on each run by others that cannot be the same person as its partner."""
    one, other, count = pairs.one, pairs.other, len(runs.rows)
    apart = csr_array(runs.clashes, dtype=np.float32)

    def matrix(values: Floats) -> csr_array:
        return csr_array(
            (np.tile(values, 2).astype(np.float32), (np.r_[one, other], np.r_[other, one])), (count, count)
        )

    def against(claims: csr_array) -> Floats:
        totals = (claims @ apart).toarray()
        return np.sort([totals[one, other], totals[other, one]], axis=0)

    odds = odds.clip(-12, 12)
    chances = matrix(expit(odds))
    rivals = np.log(against(matrix(np.exp(odds))) + 1e-3)
    shared = (chances @ chances).toarray()[one, other]  # a third run that both could be
    context = [
        odds,
        *rivals,
        *np.tanh((odds - rivals) / 4),
        *np.log1p(against(chances)),
        np.log(shared + 0.01),
    ]
    return np.column_stack([pairs.features, *context])
