"""What every worker does now and then, unasked. Two that do it at once do no harm."""

import time
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from app.clips.analysis import analyse_outdated
from app.clips.erasure import erase_clip, expired_clips
from app.service import Service
from app.tables import Erasure, Scene

_BATCH = 500


def erase_files(service: Service) -> None:
    """Remove the folders that are due, and then the deleted rows' last copies in the database's log."""
    with service.db.read() as session:
        due = session.scalars(sa.select(Erasure).where(Erasure.due_at <= time.time()).limit(_BATCH)).all()
    for erasure in due:
        service.storage.erase(erasure.folder)
    if due and service.db.scrub():
        with service.db.write() as session:
            for erasure in due:  # one that was marked again meanwhile has a new time, and stays
                session.execute(sa.delete(Erasure).filter_by(folder=erasure.folder, due_at=erasure.due_at))


def expire_clips(service: Service) -> None:
    while True:
        with service.db.read() as session:
            if not expired_clips(session):
                return
        with service.db.write() as session:
            for clip in expired_clips(session):
                erase_clip(session, clip, None)
        service.db.give_way()


def forget_jobs(service: Service, history: timedelta = timedelta(minutes=10)) -> None:
    """Delete the records of finished jobs, which hold only ids but would grow without end."""
    queue, before = service.db.queue, (datetime.now(UTC) - history).isoformat()
    while jobs := queue.list_workflows(status=["SUCCESS", "ERROR"], end_time=before, limit=_BATCH):
        queue.delete_workflows([job.workflow_id for job in jobs])


def upgrade_features(service: Service) -> None:
    """Analyse again whatever an earlier version of a method analysed."""
    with service.db.read() as session:
        scene_ids = session.scalars(sa.select(Scene.id)).all()
    for scene_id in scene_ids:
        with service.db.write() as session:
            if scene := session.get(Scene, scene_id):
                analyse_outdated(session, scene)
