"""Finding the shift in time at which two tracks move alike."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import fft

from crossview.arrays import Floats, Ints
from crossview.matching.calibration import Cue, CueScale
from crossview.matching.distances import lengths, ratio
from crossview.matching.signature import RATE_HZ, STEP_S, Rows, Signature

Align = Literal["clock", "search", "start"]

CLOCK_TOLERANCE_S = 0.15
_CLOCK_SPREAD_S = 0.07  # of the normal prior on the error between two clocks that are said to agree
_SEARCH_OVERLAP_S = 1.5  # a searched shift leaves this much in common, or half of the shorter track
_BATCH_ROWS = 16_384  # keeps a batch of transforms within the processor's cache
_ROUNDING = 1e-4  # a weight below this is the transform's rounding error


class Shifts(NamedTuple):
    """The best alignment with each of N tracks.

    Attributes:
        shift_s: [N] how far into that track's clip the probe's clip starts.
        support: [N] the log-likelihood ratio of the movement there.
        toll: [N] what to take off it, because other shifts had their chance to fit too.
    """

    shift_s: Floats
    support: Floats
    toll: Floats


def movement(rows: Rows, cues: Collection[Cue]) -> Floats:
    """The rows [T, F] to align by: motion, or without that cue the pose's departure from its mean."""
    if "motion" in cues:
        return rows.motion.astype(np.float32)
    confidence = rows.confidence.astype(np.float32)[..., None]
    mean = ratio((confidence * rows.pose).sum(0), confidence.sum(0))
    departure = (confidence * (rows.pose - mean)).reshape(len(confidence), -1)
    return np.asarray(ratio(departure, lengths(departure)[:, None]) * confidence.mean(1))


def correlate(one: Floats, other: Floats, lags: Ints) -> tuple[Floats, Floats]:
    """The summed products [K] of rows and of their lengths, with row 0 of `one` at each row `lags` [K]."""
    agreement, weight = np.zeros((2, len(lags)))
    one_lengths, other_lengths = lengths(one), lengths(other)
    for at, lag in enumerate(lags.tolist()):
        start, stop = max(lag, 0), min(lag + len(one), len(other))
        if start < stop:
            agreement[at] = np.vdot(one[start - lag : stop - lag], other[start:stop])
            weight[at] = one_lengths[start - lag : stop - lag] @ other_lengths[start:stop]
    return agreement, weight


def correlate_fully(one: Floats, others: Sequence[Floats]) -> Iterator[tuple[Ints, Floats, Floats]]:
    """`correlate` at every lag from `1 - len(one)` up, in batches: indices [B] and two arrays [B, K]."""
    by_size = defaultdict(list)
    for index, other in enumerate(others):
        by_size[1 << (len(one) + len(other) - 2).bit_length()].append(index)
    backwards = one[::-1]
    for size, indices in by_size.items():
        spectrum = fft.rfft(backwards, size, axis=0)[..., None]
        lengths_spectrum = fft.rfft(lengths(backwards), size)
        for batch in np.array_split(indices, min(math.ceil(len(indices) * size / _BATCH_ROWS), len(indices))):
            rows = np.zeros((size, len(batch), one.shape[1]), np.float32)
            for at, index in enumerate(batch):
                rows[: len(others[index]), at] = others[index]
            agreement = fft.irfft((fft.rfft(rows, axis=0) @ spectrum)[..., 0].T, size)
            weight = fft.irfft(fft.rfft(lengths(rows).T) * lengths_spectrum, size)
            yield batch, agreement, np.where(weight > _ROUNDING, weight, 0)


def support_of(agreement: Floats, weight: Floats, scale: CueScale) -> Floats:
    """The log-likelihood ratio of correlated rows."""
    return scale.support(1 - ratio(agreement, weight), weight * STEP_S)


def summit(curves: Floats) -> Floats:
    """Where curves [N, K] peak, between their samples: the top of a parabola through the best three."""
    best = curves.argmax(1)
    around = np.clip(best[:, None] + [-1, 0, 1], 0, curves.shape[1] - 1)
    left, top, right = np.take_along_axis(curves, around, 1).T
    inside = (best > 0) & (best < curves.shape[1] - 1)
    return np.asarray(best + inside * ratio(right - left, 2 * (2 * top - left - right)))


def nudge(
    probe: Signature, other: Signature, shift_s: float, cues: Collection[Cue], scale: CueScale
) -> tuple[float, float]:
    """The best shift within the clocks' tolerance of a stated one, and its toll."""
    stated = probe.first + shift_s * RATE_HZ - other.first
    reach = CLOCK_TOLERANCE_S * RATE_HZ
    lags = np.arange(math.floor(stated - reach), math.ceil(stated + reach) + 1)
    skipped, start = max(-lags[-1], 0), max(lags[0], 0)
    own = probe.rows.cut(skipped, max(len(other) - lags[0], 0))
    theirs = other.rows.cut(start, max(lags[-1] + len(probe), 0))
    if not len(own.motion) or not len(theirs.motion):
        return shift_s, 0.0
    sums = correlate(movement(own, cues), movement(theirs, cues), lags + skipped - start)
    support = support_of(*sums, scale)
    log_prior = -0.5 * ((lags - stated) * STEP_S / _CLOCK_SPREAD_S) ** 2
    best = lags[0] + float(summit((support + log_prior)[None])[0])
    expected = np.logaddexp.reduce(support + log_prior) - np.logaddexp.reduce(log_prior)
    toll = max(float(np.interp(best, lags, support) - expected), 0.0)
    return shift_s + min(max(best - stated, -reach), reach) * STEP_S, toll


def search(probe: Signature, others: Sequence[Signature], cues: Collection[Cue], scale: CueScale) -> Shifts:
    """The best of all shifts against each track."""
    found = Shifts(*np.zeros((3, len(others))))
    rows = [other.rows.motion if "motion" in cues else movement(other.rows, cues) for other in others]
    sizes = np.array([len(other) for other in others])
    least = np.minimum((np.minimum(sizes, len(probe)) + 1) // 2, round(_SEARCH_OVERLAP_S * RATE_HZ))
    first = np.array([other.first for other in others])
    for batch, agreement, weight in correlate_fully(movement(probe.rows, cues), rows):
        lags = np.arange(weight.shape[1]) + 1 - len(probe)
        tried = np.minimum(lags + len(probe), sizes[batch, None] - lags) >= least[batch, None]
        support = support_of(agreement, weight, scale)
        # Any measured shift is a better answer than one at which nothing can be compared.
        support = np.where(tried & (weight > 0), support, support.min() - 1 - ~tried)
        lag = lags[0] + summit(support)
        found.shift_s[batch] = (lag + first[batch] - probe.first) * STEP_S
        found.support[batch] = support.max(1)
        odds = np.exp(support - support.max(1, keepdims=True)).sum(1, where=tried)
        found.toll[batch] = np.log(tried.sum(1) / odds)
    return found
