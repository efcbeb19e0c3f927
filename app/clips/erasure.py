"""Erasing footage. The rows go in the caller's transaction, and the files when a worker next looks."""

import time

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.events.tables import Event, Mention
from app.keys.tables import Key
from app.problems import Problem
from app.scenes.changes import clip_changed
from app.tables import Clip, Erasure, Scene, folder_of
from app.uploads.erasure import discard_uploads
from app.uploads.tables import Upload

_BATCH = 100


def erase_clip(session: Session, clip: Clip, key: Key | None) -> None:
    """Erase a clip and all that came of it. With no key, it has expired."""
    if clip.hold:
        raise Problem(409, "The clip is on hold. Release it first.")
    if clip.camera_id:
        clip_changed(session, clip)
    record(session, key, "clip.deleted" if key else "clip.expired", clip.scene.name, clip.id)
    mentions = sa.select(Mention.event_id).where(Mention.clip_id == clip.id)
    session.execute(sa.delete(Event).where(Event.id.in_(mentions)))
    erase_folder(session, clip.folder)
    session.delete(clip)


def erase_scene(session: Session, scene: Scene, key: Key) -> None:
    clips = session.execute(sa.select(Clip.id, Clip.hold).where(Clip.scene_id == scene.id)).all()
    if held := [clip_id for clip_id, hold in clips if hold]:
        raise Problem(
            409, f"The scene has {len(held)} clip(s) on hold, such as {held[0]}. Release them first."
        )
    record(session, key, "scene.deleted", scene.name, scene.id, clips=len(clips))
    session.add_all(Erasure(folder=folder_of(clip_id), due_at=0) for clip_id, _ in clips)
    discard_uploads(session, Upload.scene == scene.name)
    session.delete(scene)


def erase_folder(session: Session, folder: str) -> None:
    session.merge(Erasure(folder=folder, due_at=time.time()))


def expired_clips(session: Session) -> list[Clip]:
    """Some of the clips and probes that have outlived their scene's retention."""
    expired: list[Clip] = []
    for scene in session.scalars(sa.select(Scene).where(Scene.retention_s.is_not(None))):
        too_old = Clip.created_at < time.time() - (scene.retention_s or 0)
        query = sa.select(Clip).where(Clip.scene_id == scene.id, too_old, ~Clip.hold)
        expired += session.scalars(query.limit(_BATCH - len(expired)))
    return expired
