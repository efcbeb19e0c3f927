"""A scene by time, so that the page never has to load the whole of a long one."""

from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.dashboard.schemas import ClipInWindow, Footage, Stretch, TrackInWindow, Window
from app.people.tables import Person
from app.schemas import utc
from app.tables import Camera, Clip, Scene, TrackRow
from app.tracks.index import Span, clips_in, tracks_in

_MOST_STRETCHES = 1000
_ENDS_AT = Clip.placed_at + Clip.duration_s * (1 + Camera.drift_ppm * 1e-6)


def footage_of(session: Session, scene: Scene) -> Footage:
    query = sa.select(Camera.name, Clip.placed_at, _ENDS_AT).join_from(Camera, Clip)
    clips = session.execute(query.where(clips_in(scene.id)).order_by(Clip.placed_at)).all()
    length_s = max((ends_at - clips[0].placed_at for _, _, ends_at in clips), default=0)
    cameras: dict[str, list[Stretch]] = defaultdict(list)
    for camera, starts_at, ends_at in clips:
        stretches = cameras[camera]
        if stretches and starts_at - stretches[-1].ends_at.timestamp() < length_s / _MOST_STRETCHES:
            stretches[-1].ends_at = max(stretches[-1].ends_at, utc(ends_at))
        else:
            stretches.append(Stretch(starts_at=utc(starts_at), ends_at=utc(ends_at)))
    return Footage(cameras=cameras)


def window_of(session: Session, scene: Scene, span: Span) -> Window:
    clips = sa.select(
        *(Clip.id, Clip.status, Clip.progress, Clip.error, Clip.duration_s, Clip.width, Clip.height),
        Camera.name.label("camera"),
        Clip.placed_at.label("starts_at"),
        _ENDS_AT.label("ends_at"),
    ).order_by(Clip.placed_at, Clip.id)
    tracks = sa.select(
        *(TrackRow.id, TrackRow.clip_id, TrackRow.person_id, TrackRow.start_s, TrackRow.end_s),
        Person.number.label("person_number"),
    ).order_by(TrackRow.start_s, TrackRow.id)
    tracks = tracks.join_from(Camera, Clip).join(TrackRow).outerjoin(Person, Person.id == TrackRow.person_id)
    tracks = tracks.where(tracks_in(scene.id, span))
    later = sa.select(sa.func.min(Clip.placed_at)).join_from(Camera, Clip)
    next_at = session.scalar(later.where(clips_in(scene.id), Clip.placed_at > span[1]))
    return Window(
        clips=[
            ClipInWindow.model_validate(row)
            for row in session.execute(clips.join_from(Camera, Clip).where(clips_in(scene.id, span)))
        ],
        tracks=[TrackInWindow.model_validate(row) for row in session.execute(tracks)],
        next_at=None if next_at is None else utc(next_at),
    )
