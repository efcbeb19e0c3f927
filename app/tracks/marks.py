"""Finding the same person in another analysis of a clip, by where they were in the picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.tables import TrackRow
from crossview.track import Track
from crossview.tracking.boxes import overlap

Marks = dict[str, Any]
"""Some of a track's `times_s` and `boxes`, as JSON."""

_MARKS = 16
_SAME_MOMENT_S = 0.15
_LEAST_OVERLAP = 0.5


def marks_of(track: Track) -> Marks:
    moments = np.unique(np.linspace(0, len(track) - 1, _MARKS).round().astype(int))
    return {"times_s": track.times_s[moments].tolist(), "boxes": track.boxes[moments].tolist()}


def best_fits(session: Session, clip_id: str, wanted: Sequence[Marks]) -> list[str | None]:
    """For each of some marks, the id of the clip's stored track that covers them best, if any does."""
    if not wanted:
        return []
    first_s, last_s = np.transpose([(marks["times_s"][0], marks["times_s"][-1]) for marks in wanted])
    best: list[str | None] = [None] * len(wanted)
    fits = np.zeros(len(wanted))
    query = sa.select(TrackRow.id, TrackRow.features).where(TrackRow.clip_id == clip_id)
    for track_id, stored in session.execute(query.execution_options(yield_per=1)):
        track = Track.from_bytes(stored)
        for at in np.flatnonzero((first_s <= track.end_s) & (last_s >= track.start_s)).tolist():
            if (fit := _fit(wanted[at], track)) > fits[at]:
                best[at], fits[at] = track_id, fit
    return best


def _fit(marks: Marks, track: Track) -> float:
    """The summed overlap of a track with the marks; 0 unless it is on them for most of their shared time."""
    nearest = np.rint(np.interp(marks["times_s"], track.times_s, np.arange(len(track)))).astype(int)
    shared = np.abs(track.times_s[nearest] - marks["times_s"]) <= _SAME_MOMENT_S
    overlaps = overlap(np.array(marks["boxes"]), track.boxes[nearest])[shared]
    return float(overlaps.sum()) if shared.any() and overlaps.mean() >= _LEAST_OVERLAP else 0.0
