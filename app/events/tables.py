import time
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables import SERIAL, Base, Scene, owned_by


class Event(Base):
    """Ids rise in the order of commits and are never used again, so a reader can resume after one."""

    __tablename__ = "events"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(SERIAL, primary_key=True)
    time: Mapped[float] = mapped_column(default=time.time)
    type: Mapped[str]
    scene_id: Mapped[str] = owned_by("scenes.id", index=True)
    subject: Mapped[str]
    data: Mapped[dict[str, Any]]

    scene: Mapped[Scene] = relationship(lazy="joined", innerjoin=True)


class Mention(Base):
    """An event tells of a clip, and is erased with it."""

    __tablename__ = "event_mentions"

    event_id: Mapped[int] = owned_by("events.id", primary_key=True)
    clip_id: Mapped[str] = owned_by("clips.id", primary_key=True, index=True)
