"""Joining the tracks of a clip's overlapping pieces."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from crossview.track import Track
from crossview.tracking.boxes import overlap

_LEAST_OVERLAP = 0.55
_LEAD = 0.25  # over the next best track

Pairing = Callable[[Sequence[Track], Sequence[Track]], dict[int, int]]
"""For tracks of a later piece, the track of the earlier piece that each continues."""


def join_pieces(pieces: Iterable[Sequence[Track]], pairing: Pairing) -> list[Track]:
    """Whole tracks, by their start. Each moment comes from one piece, so nobody is in two tracks at once."""
    people: list[list[Track]] = []
    earlier: Sequence[Track] = []
    latest: list[list[Track]] = []  # the parts so far of each of the earlier piece's tracks
    for later in filter(None, pieces):
        pairs, seam_s = pairing(earlier, later), _seam_s(earlier, later)
        for parts in latest:
            if parts:
                parts[-1:] = _between(parts[-1], -math.inf, seam_s)
        latest = [latest[pairs[index]] if index in pairs else [] for index in range(len(later))]
        people += [parts for index, parts in enumerate(latest) if index not in pairs]
        for parts, track in zip(latest, later, strict=True):
            parts += _between(track, seam_s, math.inf)
        earlier = later
    tracks = []
    for parts in filter(None, people):
        tracks.append(Track.concatenate(parts))
        parts.clear()  # or a long clip's features would be in memory twice
    return sorted(tracks, key=lambda track: track.start_s)


def by_boxes(earlier: Sequence[Track], later: Sequence[Track]) -> dict[int, int]:
    """Pair tracks that have the same boxes at the moments they share, where no other comes close."""
    fits = np.array([[_fit(one, other) for one in earlier] for other in later])
    pairs = {}
    for row, column in np.argwhere(fits >= _LEAST_OVERLAP).tolist():
        rivals = np.append(np.delete(fits[row], column), np.delete(fits[:, column], row))
        if fits[row, column] >= rivals.max(initial=0) + _LEAD:
            pairs[row] = column
    return pairs


def as_one(earlier: Sequence[Track], later: Sequence[Track]) -> dict[int, int]:
    """Pair the one track of each piece."""
    return {0: 0} if earlier else {}


def _fit(one: Track, other: Track) -> float:
    _, here, there = np.intersect1d(one.times_s, other.times_s, return_indices=True)
    return float(overlap(one.boxes[here], other.boxes[there]).mean()) if len(here) else 0.0


def _seam_s(earlier: Sequence[Track], later: Sequence[Track]) -> float:
    """A piece is least sure at its own end, so two meet halfway through their overlap."""
    return (max((track.end_s for track in earlier), default=-math.inf) + min(t.start_s for t in later)) / 2


def _between(track: Track, after_s: float, until_s: float) -> list[Track]:
    kept = (track.times_s > after_s) & (track.times_s <= until_s)
    return [track[kept]] if kept.any() else []
