"""Reading the event log. A subscriber is a filter and the id of the last event that it has had.

That id is enough because writers take turns (`app.database`): once an event can be read, no event
with a lower id is still to be committed, even on PostgreSQL.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.events.schemas import CloudEvent
from app.events.tables import Event
from app.keys.access import visible_to
from app.keys.tables import Key
from app.tables import Scene

Wanted = sa.ColumnElement[bool]


@dataclass(frozen=True)
class Batch:
    events: list[CloudEvent]
    last_id: int  # where to go on from, which is past any events that were not wanted


def wanted_by(key: Key, scenes: Sequence[str] = (), types: Sequence[str] = ()) -> Wanted:
    """The events that a key may see, narrowed to some scenes and types if any are named."""
    wanted = visible_to(key, Event.scene_id)
    if scenes:
        wanted &= Event.scene_id.in_(sa.select(Scene.id).where(Scene.name.in_(scenes)).correlate(None))
    return wanted & Event.type.in_(types) if types else wanted


def newest_id(session: Session) -> int:
    return session.scalar(sa.select(sa.func.max(Event.id))) or 0


def starting_point(session: Session, last_id: int | None) -> int:
    """Where a subscriber begins: by default, with the next event.

    An id from beyond the log's end, as after a backup was restored, must not hide the events to come.
    """
    return newest_id(session) if last_id is None else min(last_id, newest_id(session))


def read_after(session: Session, last_id: int, wanted: Wanted, limit: int) -> Batch:
    rows = session.scalars(sa.select(Event).where(Event.id > last_id, wanted).order_by(Event.id).limit(limit))
    events = [CloudEvent.of(row) for row in rows]
    return Batch(events, int(events[-1].id) if len(events) == limit else max(last_id, newest_id(session)))


def count_after(session: Session, last_id: int, wanted: Wanted) -> int:
    return session.scalars(sa.select(sa.func.count(Event.id)).where(Event.id > last_id, wanted)).one()
