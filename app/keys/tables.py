import time
from typing import Literal

from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base, new_id, owned_by

Scope = Literal["upload", "identify", "read", "review", "admin"]


class Key(Base):
    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    scopes: Mapped[list[str]]
    scenes: Mapped[list[str]]  # by name; none means every scene
    created_at: Mapped[float] = mapped_column(default=time.time)
    expires_at: Mapped[float | None]
    revoked_at: Mapped[float | None]

    @property
    def active(self) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at > time.time())


class BrowserSession(Base):
    """A cookie that stands for a key, so that a page never has to keep the key itself."""

    __tablename__ = "sessions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[str] = owned_by("keys.id", index=True)
    expires_at: Mapped[float]
