import time
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.tables import SERIAL, Base


class AuditEntry(Base):
    """Outlives what it speaks of, so it has no foreign keys. Triggers refuse to change or delete it."""

    __tablename__ = "audit"

    id: Mapped[int] = mapped_column(SERIAL, primary_key=True)
    time: Mapped[float] = mapped_column(default=time.time)
    key_id: Mapped[str | None]
    key_name: Mapped[str | None]
    action: Mapped[str]
    scene: Mapped[str | None] = mapped_column(index=True)
    subject: Mapped[str | None] = mapped_column(index=True)
    request_id: Mapped[str | None]
    detail: Mapped[dict[str, Any]]
