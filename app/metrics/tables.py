from sqlalchemy.orm import Mapped, mapped_column

from app.tables import Base


class Total(Base):
    """One series of a counter that every process adds to. It holds no ids, so erasure leaves it alone."""

    __tablename__ = "totals"

    name: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]
