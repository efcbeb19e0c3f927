import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base


class Publisher(Base):
    """Which worker publishes under a topic prefix, and how far through the event log it is."""

    __tablename__ = "mqtt_publishers"

    prefix: Mapped[str] = mapped_column(primary_key=True)
    worker_id: Mapped[str]  # empty between turns
    last_event_id: Mapped[int] = mapped_column(sa.BigInteger)
