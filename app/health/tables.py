from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base


class Heartbeat(Base):
    """A worker that has its models loaded."""

    __tablename__ = "heartbeats"

    worker_id: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[float]  # by the database's clock
    device: Mapped[str]
    speed: Mapped[float | None]  # seconds of video analysed in a second, lately
