"""Erasing footage. The rows go in the caller's transaction, and the files when a worker next looks."""

import time
from collections.abc import Sequence
from itertools import accumulate, count

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.database import Database
from app.events.log import emit_latest
from app.events.tables import Event, Mention
from app.keys.tables import Key
from app.problems import Problem
from app.scenes.changes import clip_changed, scene_changed
from app.scenes.service import get_scene
from app.tables import Clip, Erasure, Scene
from app.uploads.erasure import discard_uploads
from app.uploads.tables import Upload

_BATCH, _BATCH_S = 100, 1200  # clips, and their length: as many as one short transaction erases
_LONGEST_ERASURE_S = 600


def erase_clip(session: Session, clip: Clip, key: Key | None) -> None:
    """Erase a clip and all that came of it. With no key, it has expired."""
    if clip.hold:
        raise Problem(409, "The clip is on hold. Release it first.")
    if clip.camera_id:
        clip_changed(session, clip)
        emit_latest(session, "clips.erased", clip.scene_id)  # which names no clip, or it would be a trace
    record(session, key, "clip.deleted" if key else "clip.expired", clip.scene.name, clip.id)
    _erase(session, [clip])


def erase_scene(db: Database, key: Key, name: str) -> None:
    """Erase a scene a few clips to a transaction. If this is cut short, what is left is a smaller scene."""
    for turn in count():
        with db.write() as session:
            scene = get_scene(session, key, name)
            own = Clip.scene_id == scene.id
            if held := session.scalars(sa.select(Clip.id).where(own, Clip.hold)).all():
                detail = f"The scene has {len(held)} clip(s) on hold, such as {held[0]}. Release them first."
                raise Problem(409, detail)
            left = session.scalars(sa.select(sa.func.count()).where(own)).one()
            if not turn:
                record(session, key, "scene.deleted", name, scene.id, clips=left)
                discard_uploads(session, Upload.scene == name)
            _erase(session, clips := _batch(session, own))
            if len(clips) == left:
                session.delete(scene)
                return
            scene_changed(session, scene, regroup_in_s=_LONGEST_ERASURE_S)
        db.give_way()


def _erase(session: Session, clips: Sequence[Clip]) -> None:
    clip_ids = [clip.id for clip in clips]
    for clip in clips:
        erase_folder(session, clip.folder)
    mentions = sa.select(Mention.event_id).where(Mention.clip_id.in_(clip_ids))
    session.execute(sa.delete(Event).where(Event.id.in_(mentions)))
    session.execute(sa.delete(Clip).where(Clip.id.in_(clip_ids)))


def erase_folder(session: Session, folder: str) -> None:
    session.merge(Erasure(folder=folder, due_at=time.time()))


def expired_clips(session: Session) -> list[Clip]:
    """Some of the clips and probes that have outlived their scene's retention."""
    for scene in session.scalars(sa.select(Scene).where(Scene.retention_s.is_not(None))).all():
        too_old = Clip.created_at < time.time() - (scene.retention_s or 0)
        if clips := _batch(session, (Clip.scene_id == scene.id) & too_old & ~Clip.hold):
            return clips
    return []


def _batch(session: Session, which: sa.ColumnElement[bool]) -> list[Clip]:
    clips = session.scalars(sa.select(Clip).where(which).limit(_BATCH)).all()
    before_s = accumulate((clip.duration_s for clip in clips), initial=0.0)
    return [clip for clip, length_s in zip(clips, before_s, strict=False) if length_s < _BATCH_S]
