"""Writing to the event log."""

from collections.abc import Iterable
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.events.tables import Event, Mention
from app.metrics.counters import EVENTS, count

EventType = Literal[
    "clip.ready",
    "clip.failed",
    "clips.erased",
    "identification.completed",
    "person.linked",
    "person.merged",
    "person.split",
    "review.recorded",
]


def emit(
    session: Session,
    kind: EventType,
    scene_id: str,
    subject: str,
    data: dict[str, Any],
    clip_ids: Iterable[str],
) -> None:
    """Log an event in the transaction that makes it true.

    Args:
        subject: The id of the scene, clip, identification, person or review.
        clip_ids: Every clip that `data` tells of. Deleting any of them erases the event.
    """
    event = Event(type=kind, scene_id=scene_id, subject=subject, data=data)
    session.add(event)
    count(session, EVENTS, kind)
    session.flush()
    session.add_all(Mention(event_id=event.id, clip_id=clip_id) for clip_id in set(clip_ids))


def emit_latest(session: Session, kind: EventType, scene_id: str) -> None:
    """Log an event that tells of no clip. No erasure would ever remove it, so it replaces the last one."""
    last = sa.select(Event.id).filter_by(scene_id=scene_id, type=kind).order_by(Event.id.desc()).limit(1)
    session.execute(sa.delete(Event).where(Event.id == session.scalar(last)))
    emit(session, kind, scene_id, scene_id, {}, [])
