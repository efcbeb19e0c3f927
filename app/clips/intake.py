"""From an uploaded file to a stored clip whose analysis is queued."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import PureWindowsPath

import sqlalchemy as sa
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from app.audit.service import record
from app.clips.analysis import queue_analysis
from app.clips.schemas import ClipForm, ClipOut
from app.clips.service import describe_clip
from app.clips.spool import Received
from app.keys.access import check_scene
from app.keys.tables import Key
from app.problems import Problem
from app.scenes.service import ensure_camera, ensure_scene
from app.scenes.timeline import place
from app.service import Service
from app.tables import PENDING, Camera, Clip, Erasure, Framing, Scene, new_id
from crossview.methods import VERSIONS

_LONGEST_STORING_S = 6 * 3600


async def accept_clip(service: Service, key: Key, form: ClipForm, received: Received) -> ClipOut:
    """Take in a file, or give the clip that already has these bytes. The file may be moved."""
    return await run_in_threadpool(_accept_clip, service, key, form, received)


def _accept_clip(service: Service, key: Key, form: ClipForm, received: Received) -> ClipOut:
    check_scene(key, form.scene)
    with service.db.read() as session:
        known = _find_twin(session, form, received) is not None
    if known:
        with service.db.write() as session:
            if twin := _find_twin(session, form, received):
                twin.key_id = key.id
                return describe_clip(session, twin)

    with stored(service, key, received, form.start, form.framing) as (session, clip):
        if twin := _find_twin(session, form, received):  # it arrived meanwhile
            return describe_clip(session, twin)
        scene = ensure_scene(session, key, form.scene)
        camera = ensure_camera(session, scene, form.camera)
        add_clip(session, clip, scene, camera)
        place(session, clip, camera)
        facts = {"camera": camera.name, "filename": clip.filename, "sha256": clip.sha256}
        record(session, key, "clip.uploaded", scene.name, clip.id, **facts)
        return describe_clip(session, clip)


def _find_twin(session: Session, form: ClipForm, received: Received) -> Clip | None:
    same = (Scene.name == form.scene, Camera.name == form.camera, Clip.sha256 == received.sha256)
    return session.scalar(sa.select(Clip).join(Clip.camera).join(Camera.scene).where(*same))


def check_queue(service: Service, session: Session) -> None:
    waiting = session.scalars(sa.select(sa.func.count()).where(Clip.status.in_(PENDING))).one()
    if waiting >= (limit := service.settings.max_queued_clips):
        detail = f"The queue is full: {limit} clips are waiting to be analysed. Try again later."
        raise Problem(429, detail, {"Retry-After": "30"})


@contextmanager
def stored(
    service: Service, key: Key, received: Received, start: datetime | None, framing: Framing
) -> Iterator[tuple[Session, Clip]]:
    """Check a file and put it in storage. Gives a write transaction, and a clip for `add_clip`.

    The video is marked for erasure first, and the mark goes only when the clip is committed. So no
    failure leaves a video without its row, or a row without its video.
    """
    clip = _new_clip(service, key, received, start, framing)
    with service.db.write() as session:
        check_queue(service, session)
        session.add(Erasure(folder=clip.folder, due_at=time.time() + _LONGEST_STORING_S))
    mark, kept = Erasure.folder == clip.folder, False
    try:
        service.storage.put(clip.video_key, received.path)
        with service.db.write() as session:
            yield session, clip
            if wanted := clip in session:
                session.execute(sa.delete(Erasure).where(mark))
        kept = wanted
    finally:
        if not kept:
            with suppress(sa.exc.OperationalError), service.db.write() as session:
                session.execute(sa.update(Erasure).where(mark).values(due_at=0))


def add_clip(session: Session, clip: Clip, scene: Scene, camera: Camera | None) -> None:
    """Add a clip and its job. Without a camera it is a probe."""
    clip.scene, clip.camera, clip.version = scene, camera, VERSIONS[scene.method]
    session.add(clip)
    session.flush()
    queue_analysis(session, clip)


def _new_clip(
    service: Service, key: Key, received: Received, start: datetime | None, framing: Framing
) -> Clip:
    info = service.spool.inspect(received.path)
    tagged_at = info.start.timestamp() if info.start else None
    start_at = start.timestamp() if start else time.time() if tagged_at is None else tagged_at
    return Clip(
        id=new_id(),
        key_id=key.id,
        filename="".join(filter(str.isprintable, PureWindowsPath(received.filename).name))[-200:],
        sha256=received.sha256,
        size_bytes=received.size,
        width=info.width,
        height=info.height,
        duration_s=info.duration_s,
        fps=info.fps,
        has_audio=info.has_audio,
        real_time=info.real_time,
        framing=framing,
        tagged_at=tagged_at,
        start_at=start_at,
        start_source="caller" if start else info.start_source or "assumed",
        placed_at=start_at,
    )
