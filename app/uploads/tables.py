from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base, new_id, owned_by


class Upload(Base):
    """A file on its way in. `offset` reaches `length` only together with its clip."""

    __tablename__ = "uploads"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    key_id: Mapped[str] = owned_by("keys.id", index=True)
    scene: Mapped[str] = mapped_column(index=True)  # by name: the scene is made only for a good file
    form: Mapped[dict[str, Any]]  # a `ClipForm`
    filename: Mapped[str]
    length: Mapped[int] = mapped_column(sa.BigInteger)
    offset: Mapped[int] = mapped_column(sa.BigInteger, default=0)
    clip_id: Mapped[str | None] = owned_by("clips.id", index=True)
    joining_until: Mapped[float] = mapped_column(default=0.0)  # Unix time; a request is making the clip
    expires_at: Mapped[float] = mapped_column(index=True)

    @property
    def folder(self) -> str:
        return f"uploads/{self.id}"


class UploadPart(Base):
    """Bytes of an upload, in storage under `key`. Two requests may race, so each picks its own."""

    __tablename__ = "upload_parts"

    upload_id: Mapped[str] = owned_by("uploads.id", primary_key=True)
    offset: Mapped[int] = mapped_column(sa.BigInteger, primary_key=True)
    key: Mapped[str]
