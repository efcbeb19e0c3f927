import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables import Base, Clip, Status, new_id, owned_by


class Identification(Base):
    """A query and its answer. It is erased with the clip that its probe came from."""

    __tablename__ = "identifications"
    __table_args__ = (sa.Index(None, "scene_id", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id")
    clip_id: Mapped[str] = owned_by("clips.id", index=True)
    key_id: Mapped[str]
    created_at: Mapped[float] = mapped_column(default=time.time)
    status: Mapped[Status] = mapped_column(default="queued", index=True)
    error: Mapped[str | None]
    query: Mapped[dict[str, Any]]  # an `IdentifyForm`
    answer: Mapped[dict[str, Any]] = mapped_column(default=dict)  # an `Answer`, with counts for its matches

    clip: Mapped[Clip] = relationship(lazy="joined", innerjoin=True)

    @property
    def has_video(self) -> bool:
        """Whether `clip` is a probe video that came with this query."""
        return not (self.query["track_id"] or self.query["person_id"])


class MatchRow(Base):
    """One candidate of an answer. It is a row of its own so that it is erased with its clip."""

    __tablename__ = "matches"

    identification_id: Mapped[str] = owned_by("identifications.id", primary_key=True)
    probe: Mapped[int] = mapped_column(primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    clip_id: Mapped[str] = owned_by("clips.id", index=True)
    track_id: Mapped[str]  # outlives the track when its clip is analysed again
    match: Mapped[dict[str, Any]]  # a `MatchOut`
