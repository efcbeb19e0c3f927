import time
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables import Base, Scene, new_id, owned_by

Verdict = Literal["confirm", "reject"]


class Review(Base):
    """A verdict on whether two tracks are one person. It is erased with either clip."""

    __tablename__ = "reviews"
    __table_args__ = (sa.Index(None, "scene_id", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id")
    clip_id: Mapped[str] = owned_by("clips.id", index=True)
    other_clip_id: Mapped[str] = owned_by("clips.id", index=True)
    verdict: Mapped[Verdict]
    reviewer: Mapped[str]  # the key's name
    created_at: Mapped[float] = mapped_column(default=time.time)

    scene: Mapped[Scene] = relationship(lazy="joined", innerjoin=True)
    subjects: Mapped[list["Subject"]] = relationship(
        lazy="selectin", order_by="Subject.place", cascade="all, delete-orphan", passive_deletes=True
    )


class Subject(Base):
    """One of a review's two tracks, with where it was in the picture: a new analysis is searched for that."""

    __tablename__ = "review_subjects"

    review_id: Mapped[str] = owned_by("reviews.id", primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    clip_id: Mapped[str] = owned_by("clips.id", index=True)
    track_id: Mapped[str | None] = mapped_column(sa.ForeignKey("tracks.id", ondelete="SET NULL"), index=True)
    marks: Mapped[dict[str, Any]]  # some `times_s` and `boxes`


class Doubt(Base):
    """Two tracks that may be one person: of the scene, or a probe video's and then a candidate."""

    __tablename__ = "doubts"
    __table_args__ = (sa.Index(None, "scene_id", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id")
    track_id: Mapped[str] = owned_by("tracks.id", index=True)
    other_id: Mapped[str] = owned_by("tracks.id", index=True)
    probability: Mapped[float]
    probe_starts_at: Mapped[float | None]  # for a probe video: its place in scene time, by this match
