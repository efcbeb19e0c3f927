"""Sliding one track's rows along others'. Each lag gives the summed products of rows and of their lengths."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from crossview.arrays import Floats, Ints
from crossview.vectors import lengths

_BLOCK = 64  # rows are transformed in blocks, so that a gallery's spectra suit a probe of any length
_BATCH_BLOCKS = 512  # keeps a batch within the processor's cache
_ROUNDING = 1e-4  # a weight below this is the transform's rounding error
_DIAGONALS = np.arange(_BLOCK) - np.arange(_BLOCK)[:, None] + _BLOCK - 1


class Spectra(NamedTuple):
    """B tracks of K blocks each: their indices [B], rows [F, B * K, M] and rows' lengths [B * K, F]."""

    tracks: Ints
    rows: NDArray[np.complexfloating[Any, Any]]
    weights: NDArray[np.complexfloating[Any, Any]]


def correlate(one: Floats, other: Floats, lags: Ints) -> tuple[Floats, Floats]:
    """Both sums [K], directly, with row 0 of `one` at each of a few rows `lags` [K] of `other`."""
    agreement, weight = np.zeros((2, len(lags)))
    one_lengths, other_lengths = lengths(one), lengths(other)
    for at, lag in enumerate(lags.tolist()):
        start, stop = max(lag, 0), min(lag + len(one), len(other))
        if start < stop:
            agreement[at] = np.vdot(one[start - lag : stop - lag], other[start:stop])
            weight[at] = one_lengths[start - lag : stop - lag] @ other_lengths[start:stop]
    return agreement, weight


def correlate_nearby(one: Floats, other: Floats) -> tuple[Ints, Floats, Floats]:
    """Lags [K] of a few seconds, and both sums [K] for rows [T, M] at the same instants.

    Rows meet only within their own block, so the time taken is in proportion to T.
    """
    block, lags = min(max(len(one), 1), _BLOCK), np.arange(1 - _BLOCK, _BLOCK)
    rows = np.zeros((2, -(-len(one) // block) * block, one.shape[1]), np.float32)
    rows[0, : len(one)], rows[1, : len(one)] = one, other
    blocks = rows.reshape(2, -1, block, one.shape[1])
    weights, diagonals = lengths(blocks), _DIAGONALS[:block, :block].ravel()
    pairs = (blocks[0] @ blocks[1].mT).sum(0), weights[0].T @ weights[1]
    agreement, weight = (np.bincount(diagonals, each.ravel(), len(lags)).astype(np.float32) for each in pairs)
    return lags, agreement, weight


def padded(sizes: Ints) -> Ints:
    """Numbers of rows, rounded up to whole blocks."""
    return -(-sizes // _BLOCK) * _BLOCK


def transform(tracks: Sequence[Floats]) -> Iterator[Spectra]:
    """The spectra of tracks' rows [T, M], in batches of one length."""
    by_blocks = defaultdict(list)
    for index, size in enumerate(padded(np.array([len(rows) for rows in tracks], int)).tolist()):
        by_blocks[size // _BLOCK].append(index)
    for blocks, indices in by_blocks.items():
        size = max(_BATCH_BLOCKS // blocks, 1)
        for batch in (indices[at : at + size] for at in range(0, len(indices), size)):
            rows = np.zeros((len(batch), blocks * _BLOCK, tracks[0].shape[1]), np.float32)
            for at, index in enumerate(batch):
                rows[at, : len(tracks[index])] = tracks[index]
            rows = rows.reshape(len(batch) * blocks, _BLOCK, -1)
            spectra = fft.rfft(rows.transpose(1, 0, 2), 2 * _BLOCK, axis=0)
            yield Spectra(np.array(batch), spectra, fft.rfft(lengths(rows), 2 * _BLOCK))


def correlate_fully(one: Floats, others: Iterable[Spectra]) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Both sums [B, K] at every lag from `1 - len(one)` up, with the indices [B] of each batch of tracks."""
    (own,) = transform([one[::-1]])
    size = max(_BATCH_BLOCKS // len(own.weights), 1)  # a long probe meets fewer tracks at a time
    for whole in others:
        blocks = len(whole.weights) // len(whole.tracks)
        for start in range(0, len(whole.tracks), size):
            part, tracks = slice(start * blocks, (start + size) * blocks), whole.tracks[start : start + size]
            sums = np.zeros((2, len(tracks), blocks + len(own.weights), _BLOCK), np.float32)
            for at, own_weights in enumerate(own.weights):
                products = (
                    (whole.rows[:, part] @ own.rows[:, at, :, None])[..., 0].T,
                    whole.weights[part] * own_weights,
                )
                halves = fft.irfft(np.stack(products)).reshape(2, len(tracks), blocks, 2, _BLOCK)
                sums[:, :, at : at + blocks] += halves[:, :, :, 0]
                sums[:, :, at + 1 : at + 1 + blocks] += halves[:, :, :, 1]
            agreement, weight = sums.reshape(2, len(tracks), -1)
            yield tracks, agreement, weight * (weight > _ROUNDING)
