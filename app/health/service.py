import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.database import database_time
from app.health.tables import Heartbeat


def live_workers(session: Session) -> list[Heartbeat]:
    return list(session.scalars(sa.select(Heartbeat).where(Heartbeat.expires_at > database_time(session))))
