"""From likelihood ratios to probabilities, given that a person is in one place at a time."""

import numpy as np

from crossview.arrays import Bools, Floats

HANDOVER_S = 0.25  # two tracks of one person may overlap this long, where one takes over from the other
_MOST_SUPPORT = 200.0  # keeps odds, and sums of them, finite


def odds_of(support: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(support, _MOST_SUPPORT)))


def overlaps(enters_s: Floats, leaves_s: Floats) -> Floats:
    """[N, N] how long each two of N spans run together; 0 on the diagonal."""
    shared = np.minimum.outer(leaves_s, leaves_s) - np.maximum.outer(enters_s, enters_s)
    np.fill_diagonal(shared, 0)
    return np.asarray(np.maximum(shared, 0))


def crowd_of(shared_s: Floats, in_view_s: Floats) -> Floats:
    """[N] how many people are in each track's picture on average, given its `overlaps` with the others."""
    return np.asarray(1 + shared_s.sum(1) / in_view_s)


def unclaimed(rival_odds: Floats, excludes: Bools) -> Floats:
    """The probability [N] that no rival is each candidate.

    Args:
        rival_odds: [R, N] that each rival is each candidate, rather than absent.
        excludes: [N, N] which candidates cannot both be one person.
    """
    return np.asarray(1 / (1 + (rival_odds / (1 + rival_odds @ excludes)).sum(0)))


def posterior(odds: Floats, excludes: Bools, decoys: Floats) -> Floats:
    """The probability [N] of each candidate, against those that exclude it and against absence.

    Args:
        odds: [N] of each candidate against absence.
        excludes: [N, N] which candidates cannot both be the probe.
        decoys: [N] the odds that each is the probe's person at another time, which is not a match.
    """
    return np.asarray(odds / (1 + odds + decoys + (odds + decoys) @ excludes))
