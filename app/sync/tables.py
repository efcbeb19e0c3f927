import time
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base, Status, new_id, owned_by


class Sync(Base):
    """A scene's latest search for its cameras' clocks."""

    __tablename__ = "syncs"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    scene_id: Mapped[str] = owned_by("scenes.id", unique=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    range_s: Mapped[float]
    reference: Mapped[str | None]  # the camera that was asked for, and then the one that was used
    status: Mapped[Status] = mapped_column(default="queued")
    error: Mapped[str | None]
    findings: Mapped[dict[str, Any]] = mapped_column(default=dict)  # `confidence` and `sources`, by camera
