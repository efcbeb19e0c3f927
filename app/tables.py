"""Scenes, cameras, clips and tracks in the database. Other features keep their own `tables.py`.

Columns ending in `_at` are Unix times. Whatever is derived from a clip or a scene names it in a
cascading foreign key, so that deleting the one row erases the rest.
"""

import secrets
import time
from typing import Any, ClassVar, Literal

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, mapped_column, relationship

from crossview.methods import MethodName

Status = Literal["queued", "processing", "ready", "failed"]
Framing = Literal["wide", "person"]
StartSource = Literal["caller", "timecode", "creation_time", "previous_clip", "assumed"]
PENDING: tuple[Status, ...] = ("queued", "processing")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        float: sa.Double,
        Literal: sa.String,
        dict[str, Any]: sa.JSON,
        list[str]: sa.JSON,
    }


def new_id() -> str:
    """Sorts by age, to the microsecond, and cannot be guessed."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


def folder_of(clip_id: str) -> str:
    """Everything in storage that comes from a clip lies under here."""
    return f"clips/{clip_id}"


def owned_by(column: str, **options: Any) -> MappedColumn[Any]:
    """A reference to the row that this one is deleted with. It must lead an index."""
    return mapped_column(sa.ForeignKey(column, ondelete="CASCADE"), **options)


class Scene(Base):
    __tablename__ = "scenes"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)  # the API uses the name
    name: Mapped[str] = mapped_column(unique=True)
    method: Mapped[MethodName]
    retention_s: Mapped[float | None]
    revision: Mapped[int] = mapped_column(default=0)  # rises whenever tracks come, go or move in time
    created_at: Mapped[float] = mapped_column(default=time.time)


class Camera(Base):
    __tablename__ = "cameras"
    __table_args__ = (sa.UniqueConstraint("scene_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id")
    name: Mapped[str]
    offset_s: Mapped[float] = mapped_column(default=0.0)  # at the stated time `anchor_at`
    drift_ppm: Mapped[float] = mapped_column(default=0.0)
    anchor_at: Mapped[float] = mapped_column(default=0.0)
    synced: Mapped[bool] = mapped_column(default=False)

    scene: Mapped[Scene] = relationship()

    def offset_at(self, stated_at: Any) -> Any:
        """Scene time less the camera's own time. Takes a number or a column."""
        return self.offset_s + self.drift_ppm * 1e-6 * (stated_at - self.anchor_at)


class Clip(Base):
    """A video of a scene. A probe's video is a clip with no camera, which keeps it out of the gallery."""

    __tablename__ = "clips"
    __table_args__ = (
        sa.UniqueConstraint("camera_id", "sha256"),
        sa.Index(None, "camera_id", "tagged_at"),
        sa.Index(None, "camera_id", "start_at"),
        sa.Index(None, "camera_id", "placed_at"),
        sa.Index(None, "camera_id", "duration_s"),
        sa.Index(None, "scene_id", "created_at"),
        sa.Index(None, "scene_id", "id"),
        sa.Index(None, "status", "scene_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id")
    camera_id: Mapped[str | None] = owned_by("cameras.id")
    key_id: Mapped[str]  # who sent it last
    created_at: Mapped[float] = mapped_column(default=time.time)
    hold: Mapped[bool] = mapped_column(default=False)

    filename: Mapped[str]
    sha256: Mapped[str]
    size_bytes: Mapped[int] = mapped_column(sa.BigInteger)
    width: Mapped[int]
    height: Mapped[int]
    duration_s: Mapped[float]
    fps: Mapped[float]  # nominal: only exports number frames by it
    has_audio: Mapped[bool]
    real_time: Mapped[bool] = mapped_column(server_default=sa.true())  # not slow motion or a time-lapse
    framing: Mapped[Framing]

    tagged_at: Mapped[float | None]  # the first frame, by the file's tags
    start_at: Mapped[float]  # the first frame, by the camera's clock
    start_source: Mapped[StartSource]
    placed_at: Mapped[float]  # the first frame, in scene time

    status: Mapped[Status] = mapped_column(default="queued")
    run: Mapped[int] = mapped_column(default=0)  # counts analyses; a job of an earlier one writes nothing
    version: Mapped[str]  # of the method, as in `crossview.methods.VERSIONS`
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    preview: Mapped[Status | None]
    preview_error: Mapped[str | None]

    scene: Mapped[Scene] = relationship(lazy="joined", innerjoin=True)
    camera: Mapped[Camera | None] = relationship(lazy="joined")

    @property
    def folder(self) -> str:
        return folder_of(self.id)

    @property
    def video_key(self) -> str:
        return f"{self.folder}/video"

    @property
    def preview_key(self) -> str:
        return f"{self.folder}/preview.mp4"


class TrackRow(Base):
    """A stored `Track`. A clip that is not ready has only those of an earlier analysis."""

    __tablename__ = "tracks"
    __table_args__ = (sa.Index(None, "clip_id", "start_s", "end_s"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    clip_id: Mapped[str] = owned_by("clips.id")
    person_id: Mapped[str | None] = mapped_column(index=True)
    start_s: Mapped[float]
    end_s: Mapped[float]
    features: Mapped[bytes] = mapped_column(deferred=True)

    clip: Mapped[Clip] = relationship()


class SignatureRow(Base):
    """A track's `Signature`, which is far quicker to read than to make. It is made again if it is missing.

    It has a table of its own because SQLite reads through one large column to reach the next.
    """

    __tablename__ = "signatures"

    track_id: Mapped[str] = owned_by("tracks.id", primary_key=True)
    arrays: Mapped[bytes]


class Piece(Base):
    """The tracks of one span of a clip that is still being analysed."""

    __tablename__ = "pieces"

    clip_id: Mapped[str] = owned_by("clips.id", primary_key=True)
    index: Mapped[int] = mapped_column(primary_key=True)
    tracks: Mapped[bytes] = mapped_column(deferred=True)


class Erasure(Base):
    """A folder in storage that no clip owns, to be removed once it is due."""

    __tablename__ = "erasures"

    folder: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[float] = mapped_column(index=True)


class Bell(Base):
    """Counts the jobs ever added to a queue. Workers watch it, which is cheaper than polling the queue."""

    __tablename__ = "bells"

    queue: Mapped[str] = mapped_column(primary_key=True)
    rings: Mapped[int] = mapped_column(sa.BigInteger)
