"""A clip's way from `queued` to `ready` or `failed`, and back when it must be analysed again."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.events.log import EventType, emit
from app.jobs import ANALYSE_CLIP, ANALYSE_PROBE, QUEUE_CLIPS, enqueue
from app.metrics.counters import VIDEO, count
from app.reviews.service import reattach
from app.scenes.changes import clip_changed, scene_changed
from app.tables import Clip, Piece, Scene, SignatureRow, TrackRow, new_id
from app.tracks.marks import best_fits, marks_of
from crossview.matching import Signature
from crossview.methods import VERSIONS
from crossview.track import Track


def queue_analysis(session: Session, clip: Clip, index: int = 0) -> None:
    """Queue one piece. Early pieces go first, so a short clip never waits for all of a long one."""
    job = ANALYSE_CLIP if clip.camera_id else ANALYSE_PROBE
    enqueue(session, job, clip.id, clip.run, index, once=f"{clip.id}:{clip.run}:{index}", priority=index)


def analyse_again(session: Session, clip: Clip) -> None:
    _reset(session, clip.scene, Clip.id == clip.id)
    queue_analysis(session, clip)


def analyse_outdated(session: Session, scene: Scene) -> None:
    """Start again on the clips whose version is not that of the scene's method."""
    outdated = sa.and_(
        Clip.scene_id == scene.id, Clip.camera_id.is_not(None), Clip.version != VERSIONS[scene.method]
    )
    if session.scalar(sa.select(Clip.id).where(outdated).limit(1)):
        scene_changed(session, scene)
        _reset(session, scene, outdated)
        enqueue(session, QUEUE_CLIPS, scene.id)


def _reset(session: Session, scene: Scene, which: sa.ColumnElement[bool]) -> None:
    """The old tracks stay until `mark_ready` replaces them. They can be read, but are no longer compared."""
    session.execute(sa.delete(Piece).where(Piece.clip_id.in_(sa.select(Clip.id).where(which))))
    fresh = {"status": "queued", "progress": 0, "error": None, "version": VERSIONS[scene.method]}
    session.execute(sa.update(Clip).where(which).values(run=Clip.run + 1, **fresh))


def mark_ready(session: Session, clip: Clip, tracks: Sequence[Track]) -> None:
    """Store a clip's tracks in place of any earlier ones, whose people and reviews they take over."""
    track_ids = []
    for track, person_id in zip(tracks, _retire_tracks(session, clip, tracks), strict=True):
        track_ids.append(track_id := new_id())
        features = track.to_bytes()
        row = {"id": track_id, "clip_id": clip.id, "person_id": person_id, "features": features}
        session.execute(sa.insert(TrackRow), row | {"start_s": track.start_s, "end_s": track.end_s})
        signature = Signature.of(Track.from_bytes(features))  # of the rounded values that are stored
        session.execute(sa.insert(SignatureRow), {"track_id": track_id, "arrays": signature.to_bytes()})
    clip.status, clip.progress = "ready", 1
    if clip.camera_id:
        reattach(session, clip.id)
        clip_changed(session, clip)
    _conclude(session, clip, "clip.ready", track_ids=track_ids)


def _retire_tracks(session: Session, clip: Clip, successors: Sequence[Track]) -> list[str | None]:
    """Delete an earlier analysis's tracks, and give the person who was in each successor's place."""
    own = TrackRow.clip_id == clip.id
    if not (people := dict(session.execute(sa.select(TrackRow.id, TrackRow.person_id).where(own)).all())):
        return [None] * len(successors)
    predecessors = best_fits(session, clip.id, [marks_of(track) for track in successors])
    clip_changed(session, clip)
    session.execute(sa.delete(TrackRow).where(own))
    return [track_id and people[track_id] for track_id in predecessors]


def mark_failed(session: Session, clip: Clip, error: str) -> None:
    clip.status, clip.error = "failed", error
    _conclude(session, clip, "clip.failed", error=error)


def _conclude(session: Session, clip: Clip, kind: EventType, **facts: object) -> None:
    count(session, VIDEO, clip.status, clip.duration_s)
    session.execute(sa.delete(Piece).where(Piece.clip_id == clip.id))
    if clip.camera:  # a probe is reported through its identification
        data = {"clip_id": clip.id, "camera": clip.camera.name, **facts}
        emit(session, kind, clip.scene_id, clip.id, data, [clip.id])
