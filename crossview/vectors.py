"""Rows: their lengths and directions, with no division by zero, and what lies between them."""

import numpy as np

from crossview.arrays import Floats


def lengths(rows: Floats) -> Floats:
    """Euclidean length along the last axis."""
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", rows, rows)))


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and 0 where `whole` is not positive."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def directions(rows: Floats) -> Floats:
    """Rows scaled to unit length along the last axis. A row of zeros stays so."""
    return ratio(rows, lengths(rows)[..., None])


def rows_at(values: Floats, place: Floats) -> Floats:
    """Rows at fractional indices."""
    before = place.astype(int)
    after = np.minimum(before + 1, len(values) - 1)
    share = (place - before).reshape(-1, *[1] * (values.ndim - 1))
    return np.asarray(values[before] + share * (values[after] - values[before]))
