"""Finding the shift in time at which two tracks move alike.

A shift is how far into the other track's clip the probe's clip starts. Its toll is the log-likelihood
ratio to take off the match, because other shifts had their chance to fit too.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.matching.calibration import Cue, CueScale
from crossview.matching.correlation import Spectra, correlate, correlate_fully, correlate_nearby, transform
from crossview.matching.signature import RATE_HZ, STEP_S, Rows, Signature
from crossview.vectors import directions, ratio, rows_at

Align = Literal["clock", "search", "start"]

CLOCK_TOLERANCE_S = 0.15
_CLOCK_SPREAD_S = 0.07  # of the normal prior on the error between two clocks that are said to agree
_SEARCH_OVERLAP_S = 1.5  # a searched shift leaves this much in common, or half of the shorter track
_ECHO_FROM_S, _ECHO_TO_S = 0.4, 1.6  # from well out of step to a slow stride
_ECHO_SHARE = 0.4


def movement(rows: Rows, cues: Collection[Cue]) -> Floats:
    """The rows [T, F] to align by: motion, or without that cue the pose's departure from its mean."""
    if "motion" in cues:
        return rows.motion.astype(np.float32)
    confidence = rows.confidence.astype(np.float32)[..., None]
    mean = ratio((confidence * rows.pose).sum(0), confidence.sum(0))
    departure = (confidence * (rows.pose - mean)).reshape(len(confidence), -1)
    return np.asarray(directions(departure) * confidence.mean(1))


def support_of(agreement: Floats, weight: Floats, scale: CueScale) -> Floats:
    """The log-likelihood ratio of correlated rows: `scale.support` of their distance, multiplied out."""
    return scale.gain * (agreement - (1 - scale.neutral) * weight) / (weight + scale.prior_s * RATE_HZ)


def echo(one: Floats, other: Floats, scale: CueScale) -> float:
    """What to add to the motion distance of rows [T, M] that also agree out of step.

    Two people who keep the same pace fit as well a stride earlier or later. One person does not.
    """
    lags, agreement, weight = correlate_nearby(one, other)
    out_of_step = (np.abs(lags) >= _ECHO_FROM_S * RATE_HZ) & (np.abs(lags) <= _ECHO_TO_S * RATE_HZ)
    return _ECHO_SHARE * float(support_of(agreement, weight, scale)[out_of_step].max(initial=0)) / scale.gain


def summit(curves: Floats) -> Floats:
    """Where curves [N, K] peak, between their samples: the top of a parabola through the best three."""
    best = curves.argmax(1)
    around = np.clip(best[:, None] + [-1, 0, 1], 0, curves.shape[1] - 1)
    three = np.take_along_axis(curves, around, 1)
    inside = (best > 0) & (best < curves.shape[1] - 1) & np.isfinite(three).all(1)
    left, top, right = np.where(inside[:, None], three, 0).T
    return np.asarray(best + ratio(right - left, 2 * (2 * top - left - right)))


def nudge(
    probe: Signature, others: Sequence[Signature], shift_s: Floats, cues: Collection[Cue], scale: CueScale
) -> tuple[Floats, Floats]:
    """Each track's best shift [N] within the clocks' tolerance of its stated one, and the toll [N]."""
    stated = probe.first + shift_s * RATE_HZ - np.array([other.first for other in others])
    reach = CLOCK_TOLERANCE_S * RATE_HZ
    least, most = np.floor(stated - reach).astype(int), np.ceil(stated + reach).astype(int)
    lags = least[:, None] + np.arange((most - least).max() + 1)
    sums, meet = np.zeros((2, *lags.shape)), np.zeros(len(others), bool)
    for row, (other, low, high) in enumerate(zip(others, least.tolist(), most.tolist(), strict=True)):
        skipped, start = max(-high, 0), max(low, 0)
        own = probe.rows.cut(skipped, max(len(other) - low, 0))
        theirs = other.rows.cut(start, max(high + len(probe), 0))
        meet[row] = len(own.motion) and len(theirs.motion)
        if meet[row]:
            sums[:, row] = correlate(movement(own, cues), movement(theirs, cues), lags[row] + skipped - start)
    support = support_of(sums[0], sums[1], scale)
    log_prior = -0.5 * ((lags - stated[:, None]) * STEP_S / _CLOCK_SPREAD_S) ** 2
    log_prior[lags > most[:, None]] = -np.inf
    best = summit(support + log_prior)
    expected = np.logaddexp.reduce(support + log_prior, 1) - np.logaddexp.reduce(log_prior, 1)
    at_best = rows_at(support.ravel(), best + lags.shape[1] * np.arange(len(others)))
    moved_s = (least + best - stated).clip(-reach, reach) * STEP_S
    return shift_s + meet * moved_s, np.maximum(at_best - expected, 0)


def _supports(
    own: Floats, others: Iterable[Spectra], sizes: Ints, scale: CueScale
) -> Iterator[tuple[Ints, Floats]]:
    """The support [B, K] at every lag from `1 - len(own)` up; minus infinity where too little is shared."""
    least = np.minimum((np.minimum(sizes, len(own)) + 1) // 2, round(_SEARCH_OVERLAP_S * RATE_HZ))
    for batch, agreement, weight in correlate_fully(own, others):
        columns = np.arange(weight.shape[1])
        tried = (columns >= least[batch, None] - 1) & (columns < (sizes - least + len(own))[batch, None])
        yield batch, np.where(tried & (weight > 0), support_of(agreement, weight, scale), -np.inf)


def screen(probe: Signature, others: Iterable[Spectra], sizes: Ints, scale: CueScale) -> Floats:
    """The support of motion [N] at each track's best whole step, given their spectra and lengths [N]."""
    best = np.zeros(len(sizes))
    for batch, support in _supports(probe.rows.motion, others, sizes, scale):
        best[batch] = support.max(1)
    return best


def search(
    probe: Signature, others: Sequence[Signature], cues: Collection[Cue], scale: CueScale
) -> tuple[Floats, Floats]:
    """The best of all shifts [N] against each track, and its toll [N]."""
    shift_s, toll = np.zeros((2, len(others)))
    spectra = transform([movement(other.rows, cues) for other in others])
    sizes, first = np.array([(len(other), other.first) for other in others]).T
    for batch, support in _supports(movement(probe.rows, cues), spectra, sizes, scale):
        shift_s[batch] = (summit(support) + 1 - len(probe) + first[batch] - probe.first) * STEP_S
        tried = np.isfinite(support)
        support = np.where(tried, support, support.min(where=tried, initial=0))
        odds = np.exp(support - support.max(1, keepdims=True)).sum(1, where=tried)
        toll[batch] = np.log(np.maximum(ratio(tried.sum(1), odds), 1))
    return shift_s, toll
