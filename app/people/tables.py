import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.tables import Base, Scene, Status, new_id, owned_by


class Person(Base):
    """Its tracks name it in `TrackRow.person_id`. One that was merged stays only to point the way."""

    __tablename__ = "people"
    __table_args__ = (sa.Index(None, "scene_id", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id")
    number: Mapped[int]  # from 1 within the scene, for formats that need an integer
    merged_into: Mapped[str | None] = owned_by("people.id", index=True)

    scene: Mapped[Scene] = relationship(lazy="joined", innerjoin=True)


class Membership(Base):
    """A track is counted in its scene's people. Delete the row to have the track grouped again."""

    __tablename__ = "memberships"

    track_id: Mapped[str] = owned_by("tracks.id", primary_key=True)
    probability: Mapped[float | None]  # of the link to its person; none if it is alone


class Regrouping(Base):
    """The state of the job that keeps a scene's people up to date."""

    __tablename__ = "regroupings"

    scene_id: Mapped[str] = owned_by("scenes.id", primary_key=True)
    due_at: Mapped[float | None]  # of a job that has not begun
    error: Mapped[str | None]


class FusedPose(Base):
    """A person's pose from all views. It is deleted whenever their tracks change."""

    __tablename__ = "fused_poses"

    person_id: Mapped[str] = owned_by("people.id", primary_key=True)
    status: Mapped[Status] = mapped_column(default="queued")
    arrays: Mapped[bytes | None] = mapped_column(deferred=True)  # a `PoseSequence`, as safetensors
