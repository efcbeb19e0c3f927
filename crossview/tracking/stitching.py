"""Joining the tracks of a clip's overlapping pieces."""

from collections.abc import Iterable, Sequence

import numpy as np

from crossview.track import Track
from crossview.tracking.boxes import overlap

_LEAST_OVERLAP = 0.5
_LEAD = 0.15  # over the next best track


def join_pieces(pieces: Iterable[Sequence[Track]]) -> list[Track]:
    """Tracks that have the same boxes where two pieces overlap become one. Others stay as they are."""
    people: list[list[Track]] = []
    latest: list[list[Track]] = []
    for tracks in pieces:
        fits = np.array([[_fit(parts[-1], track) for parts in latest] for track in tracks])
        continued = []
        for row, track in enumerate(tracks):
            column = _clear_best(fits, row)
            if column is None:
                people.append([])
            continued.append(people[-1] if column is None else latest[column])
            append(continued[-1], track)
        latest = continued
    return [Track.concatenate(people.pop(0)) for _ in range(len(people))]


def append(parts: list[Track], track: Track) -> None:
    """Add a later track. Each is least sure at its own end, so they meet halfway through their overlap."""
    if parts and track.start_s <= parts[-1].end_s:
        earlier = parts.pop()
        if track.end_s <= earlier.end_s:
            parts.append(earlier)
            return
        middle_s = (max(earlier.start_s, track.start_s) + earlier.end_s) / 2
        parts.append(earlier[earlier.times_s <= middle_s])
        track = track[track.times_s > middle_s]
    parts.append(track)


def _fit(one: Track, other: Track) -> float:
    _, here, there = np.intersect1d(one.times_s, other.times_s, return_indices=True)
    return float(overlap(one.boxes[here], other.boxes[there]).mean()) if len(here) else 0.0


def _clear_best(fits: np.ndarray, row: int) -> int | None:
    if not fits.size:
        return None
    column = int(fits[row].argmax())
    rival = max(np.delete(fits[row], column).max(initial=0), np.delete(fits[:, column], row).max(initial=0))
    return column if fits[row, column] >= max(_LEAST_OVERLAP, rival + _LEAD) else None
