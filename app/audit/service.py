"""Writing the audit log. An entry holds ids, names and settings: never imagery or features."""

import time
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.tables import AuditEntry
from app.database import Database
from app.keys.tables import Key
from app.logs import request_id

_SAME_VIEW_S = 60


def record(
    session: Session, key: Key | None, action: str, scene: str | None, subject: str | None, **detail: Any
) -> None:
    """Record an action, such as `clip.deleted`, in its own transaction. No key means the service itself."""
    session.add(
        AuditEntry(
            key_id=key.id if key else None,
            key_name=key.name if key else None,
            action=action,
            scene=scene,
            subject=subject,
            request_id=request_id.get(),
            detail=detail,
        )
    )


def record_view(db: Database, key: Key, action: str, scene: str, subject: str) -> None:
    """Record a look at something, once a minute: a video player makes many requests for one viewing."""
    same = sa.select(AuditEntry.time).filter_by(subject=subject, action=action, key_id=key.id)
    with db.read() as session:  # from the newest back, or each look would read all the earlier ones
        if (session.scalar(same.order_by(AuditEntry.id.desc()).limit(1)) or 0) > time.time() - _SAME_VIEW_S:
            return
    with db.write() as session:
        record(session, key, action, scene, subject)
