"""Finding a reviewed person again, by where they were in the picture, after a new analysis."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.reviews.tables import Subject
from app.tables import Clip, TrackRow
from crossview.track import Track
from crossview.tracking.boxes import overlap

_MARKS = 16
_SAME_MOMENT_S = 0.15
_LEAST_OVERLAP = 0.5


def marks_of(track: Track) -> dict[str, Any]:
    moments = np.unique(np.linspace(0, len(track) - 1, _MARKS).round().astype(int))
    return {"times_s": track.times_s[moments].tolist(), "boxes": track.boxes[moments].tolist()}


def fit(marks: dict[str, Any], track: Track) -> float:
    """The summed overlap of a track with the marks; 0 unless it is on them for most of their shared time."""
    apart_s = np.abs(np.subtract.outer(marks["times_s"], track.times_s))
    shared = apart_s.min(1) <= _SAME_MOMENT_S
    overlaps = overlap(np.array(marks["boxes"]), track.boxes[apart_s.argmin(1)])[shared]
    return float(overlaps.sum()) if shared.any() and overlaps.mean() >= _LEAST_OVERLAP else 0.0


def reattach(session: Session, clip: Clip) -> None:
    """Point the reviews that lost a track of this clip at the track that now covers it best."""
    for subject in session.scalars(sa.select(Subject).filter_by(clip_id=clip.id, track_id=None)).all():
        first_s, last_s = subject.marks["times_s"][0], subject.marks["times_s"][-1]
        query = sa.select(TrackRow.id, TrackRow.features).where(
            TrackRow.clip_id == clip.id, TrackRow.start_s <= last_s, TrackRow.end_s >= first_s
        )
        fits = [(fit(subject.marks, Track.from_bytes(stored)), at) for at, stored in session.execute(query)]
        if fits and max(fits)[0]:
            subject.track_id = max(fits)[1]
