"""Evidence for each offset between two cameras' clocks, from motion and from sound.

A curve [2 * reach + 1] holds, for each correction `k / OFFSET_RATE_HZ` with k in -reach..reach, the
log-likelihood ratio that adding it to the first camera's time brings it in step with the second.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import map_coordinates

from crossview.arrays import Floats
from crossview.matching.calibration import Calibration
from crossview.matching.correlation import correlate_fully, transform
from crossview.matching.signature import STEP_S, Placed

OFFSET_RATE_HZ = 60
SOUND_RATE_HZ = 6000

_PIECE_S = 4.0  # tracks are weighed in pieces, since the other camera may lose or swap a person at any time
_STANDS_OUT = 0.4
_LEAST_SPREAD = 0.3  # so that the slight noise of people who stand still is not amplified
_UNSEEN = 0.3  # the least chance that the other camera misses someone, however alike those it sees
_HOP = SOUND_RATE_HZ // OFFSET_RATE_HZ
_BAND_EDGES_HZ = np.geomspace(150, 2900, 17)
_FADE_S = 0.2  # a recording's own start and end sound alike in every file
_LEAST_SOUND_S = 1.0
_LEAST_CHANGE = 0.3  # in log power: a band that varies less, such as a hum's, is not amplified
_MOST_SOUND_SUPPORT = 40.0


class Sound(NamedTuple):
    """Mono samples at `SOUND_RATE_HZ`, and the time of the first."""

    start_s: float
    samples: Floats


def motion_curve(own: Sequence[Placed], theirs: Sequence[Placed], reach: int) -> Floats:
    """Whoever one camera sees moves in step with somebody in the other, or is not in its view.

    Several tracks of one camera can all fit one of the other, so the less favourable direction counts.
    """
    return np.asarray(np.minimum(_one_way(own, theirs, reach), _one_way(theirs, own, reach)[::-1]))


def _one_way(own: Sequence[Placed], theirs: Sequence[Placed], reach: int) -> Floats:
    curve = np.zeros(2 * reach + 1)
    for track in own:
        count = math.ceil((track.leaves_s + STEP_S - track.enters_s) / _PIECE_S)
        bounds_s = np.linspace(track.enters_s, track.leaves_s + STEP_S, count + 1)
        for at in range(count):
            curve += _piece_curve(track.during(bounds_s[at], bounds_s[at + 1]), theirs, reach)
    return curve


def _piece_curve(piece: Placed, theirs: Sequence[Placed], reach: int) -> Floats:
    appearance = Calibration.of(piece.signature.version).appearance
    from_s, to_s = piece.enters_s - reach / OFFSET_RATE_HZ, piece.leaves_s + reach / OFFSET_RATE_HZ
    near = [
        other.during(from_s, to_s) for other in theirs if other.enters_s < to_s and other.leaves_s > from_s
    ]
    # For each offset: how many are in view, their odds by appearance, and those odds with motion.
    in_view, alike, in_step = np.zeros((3, 2 * reach + 1))
    for other, support in _against_chance(piece, near):
        first_s, last_s = other.enters_s - piece.leaves_s, other.leaves_s - piece.enters_s
        wanted = np.arange(
            max(math.ceil(first_s * OFFSET_RATE_HZ), -reach),
            min(math.ceil(last_s * OFFSET_RATE_HZ), reach + 1),
        )
        lags = (wanted / OFFSET_RATE_HZ - first_s) / STEP_S
        looks = np.exp(appearance.support(*piece.signature.resembles(other.signature)))
        in_view[wanted + reach] += 1
        alike[wanted + reach] += looks
        in_step[wanted + reach] += looks * np.exp(map_coordinates(support, [lags], float, mode="mirror"))
    crowd = np.maximum(in_view, 1)
    return np.asarray(np.log(_UNSEEN + (1 - _UNSEEN) * (crowd + in_step) / (crowd + alike)))


def _against_chance(piece: Placed, others: Sequence[Placed]) -> list[tuple[Placed, Floats]]:
    """The log-likelihood ratio of moving in step with each track, at every lag.

    Nearly all tracks and lags are wrong, so together they show how well this piece agrees by chance.
    A fixed scale would not do: that depends on what the people are doing.
    """
    motions = transform([other.signature.rows.motion for other in others])
    sums = [
        row
        for batch in correlate_fully(piece.signature.rows.motion, motions)
        for row in zip(*batch, strict=True)
    ]
    if not (total := sum(weight.sum() for _, _, weight in sums)):
        return []
    usual = sum(agreement.sum() for _, agreement, _ in sums) / total
    excesses = [agreement - usual * weight for _, agreement, weight in sums]
    spread = max(math.sqrt(sum(excess @ excess for excess in excesses) / total), _LEAST_SPREAD)
    # For normal noise, and a true lag that stands `_STANDS_OUT` deviations above it at a weight of one row.
    return [
        (others[index], _STANDS_OUT * excess / spread - _STANDS_OUT**2 / 2 * weight)
        for (index, _, weight), excess in zip(sums, excesses, strict=True)
    ]


def sound_curve(own: Iterable[Sound], theirs: Iterable[Sound], reach: int) -> Floats:
    """Sounds start and stop together in both cameras."""
    agreement, shared = np.zeros((2, 2 * reach + 1))
    offsets = np.arange(-reach, reach + 1)
    others = [_onsets(sound) for sound in theirs if _is_usable(sound)]
    for start_s, one in (_onsets(sound) for sound in own if _is_usable(sound)):
        for other_start_s, other in others:
            ((_, products, _),) = correlate_fully(one, transform([other]))
            lags = np.arange(1 - len(one), len(other))
            at = lags + (other_start_s - start_s) * OFFSET_RATE_HZ
            agreement += np.interp(offsets, at, products[0, : len(lags)], 0, 0)
            count = np.minimum(lags + len(one), len(other)) - np.maximum(lags, 0)
            shared += np.interp(offsets, at, count * one.shape[1], 0, 0)
    heard = shared >= _LEAST_SOUND_S * OFFSET_RATE_HZ * (len(_BAND_EDGES_HZ) - 1)
    if not heard.any():
        return np.zeros(len(offsets))
    # Bands and neighbouring instants are not independent, so the spread of chance is measured.
    score = heard * agreement / np.sqrt(np.maximum(shared, 1))
    score /= max(1.4826 * float(np.median(np.abs(score[heard]))), 1.0)
    # Chance has heavier tails than the normal, hence a quarter of the square and not a half.
    support = np.maximum(score, 0) ** 2 / 4
    return np.asarray(support * min(1.0, _MOST_SOUND_SUPPORT / max(support.max(), 1.0)))


def _is_usable(sound: Sound) -> bool:
    return len(sound.samples) >= (_LEAST_SOUND_S + 2 * _FADE_S) * SOUND_RATE_HZ


def _onsets(sound: Sound) -> tuple[float, Floats]:
    """A start time, and each band's change in log power [T, B] at `OFFSET_RATE_HZ`, with unit spread."""
    fade, size = round(_FADE_S * SOUND_RATE_HZ), 3 * _HOP
    frames = np.lib.stride_tricks.sliding_window_view(sound.samples[fade:-fade], size)[::_HOP]
    spectrum = np.abs(fft.rfft(frames * np.hanning(size).astype(np.float32))) ** 2
    power = np.add.reduceat(spectrum, np.round(_BAND_EDGES_HZ * size / SOUND_RATE_HZ).astype(int), axis=1)
    level = np.log(power + 1e-4 * power.mean() + 1e-12)[:, :-1]
    change = level[2:] - level[:-2]
    return sound.start_s, np.clip(change / np.maximum(change.std(0), _LEAST_CHANGE), -3, 3)
