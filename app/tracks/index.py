"""Finding clips and tracks by scene and time, at a cost that does not grow with the rest of the scene."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.tables import PENDING, Camera, Clip, TrackRow

Span = tuple[float, float]  # of scene time

READY = Clip.status.not_in((*PENDING, "failed"))  # by equality, SQLite would start from every ready clip

_OTHERS = Clip.__table__.alias()
_LONGEST_S = (
    sa.select(sa.func.max(_OTHERS.c.duration_s))
    .where(_OTHERS.c.camera_id == Camera.id)
    .correlate(Camera)
    .scalar_subquery()
)


class Sighting(NamedTuple):
    """A track without its features. `placed_at` is the scene time from which its times count."""

    track_id: str
    clip_id: str
    camera: str
    placed_at: float
    start_s: float
    end_s: float

    @property
    def span(self) -> Span:
        return self.placed_at + self.start_s, self.placed_at + self.end_s


def made_by(version: str) -> sa.ColumnElement[bool]:
    """The condition for a clip whose tracks can be compared with others of this version."""
    return READY & (Clip.version == version)


def clips_in(scene_id: str, span: Span | None = None) -> sa.ColumnElement[bool]:
    """The condition, on clips joined with cameras, for a scene's footage of some time."""
    if span is None:
        return Camera.scene_id == scene_id
    # No clip that starts more than the camera's longest clip earlier can reach into the span.
    return sa.and_(
        Camera.scene_id == scene_id,
        Clip.placed_at.between(span[0] - _LONGEST_S, span[1]),
        Clip.placed_at + Clip.duration_s >= span[0],
    )


def tracks_in(scene_id: str, span: Span | None = None) -> sa.ColumnElement[bool]:
    """The same, with tracks joined too, for the tracks that reach into that time."""
    if span is None:
        return clips_in(scene_id)
    reach = TrackRow.start_s <= span[1] - Clip.placed_at, TrackRow.end_s >= span[0] - Clip.placed_at
    return sa.and_(clips_in(scene_id, span), *reach)


def select_sightings() -> sa.Select[str, str, str, float, float, float]:
    """The columns of a `Sighting`, from tracks, clips and cameras that the caller joins."""
    # Drift within one track is slight, so the whole track is placed as its middle is.
    drift_s = sa.func.coalesce(Camera.drift_ppm, 0) * 1e-6 * (TrackRow.start_s + TrackRow.end_s) * 0.5
    camera = sa.func.coalesce(Camera.name, "")
    return sa.select(TrackRow.id, Clip.id, camera, Clip.placed_at + drift_s, TrackRow.start_s, TrackRow.end_s)


def find_tracks(session: Session, scene_id: str, version: str, span: Span | None = None) -> list[Sighting]:
    """A scene's tracks of one version. Probes are never among them."""
    query = select_sightings().join_from(Camera, Clip).join(TrackRow)
    query = query.where(tracks_in(scene_id, span), made_by(version))
    return sorted(map(Sighting._make, session.execute(query)))


def get_tracks(session: Session, track_ids: Collection[str]) -> list[Sighting]:
    """Those of some tracks that exist. A probe's camera is the empty name."""
    query = select_sightings().join_from(TrackRow, Clip).outerjoin(Camera).where(TrackRow.id.in_(track_ids))
    return sorted(map(Sighting._make, session.execute(query)))
