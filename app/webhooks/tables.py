import time

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.keys.tables import Key
from app.tables import Base, new_id, owned_by


class Webhook(Base):
    """A receiver and its place in the event log. Events are not copied here, so erasure holds for it."""

    __tablename__ = "webhooks"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    key_id: Mapped[str] = owned_by("keys.id", index=True)
    url: Mapped[str]
    secret: Mapped[str]  # signing needs the secret itself, so a hash will not do
    scenes: Mapped[list[str]]
    types: Mapped[list[str]]
    created_at: Mapped[float] = mapped_column(default=time.time)

    last_event_id: Mapped[int] = mapped_column(sa.BigInteger)
    run: Mapped[int] = mapped_column(default=0)  # counts jobs; an earlier one sends and writes nothing
    due_at: Mapped[float] = mapped_column(default=0.0)  # no new job before then, by the database's clock
    failures: Mapped[int] = mapped_column(default=0)  # in a row
    error: Mapped[str | None]

    key: Mapped[Key] = relationship(lazy="joined", innerjoin=True)
