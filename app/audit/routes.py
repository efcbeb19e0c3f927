import json
from collections.abc import Iterator
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from app.audit.schemas import AuditOut
from app.audit.service import record
from app.audit.tables import AuditEntry
from app.database import Database
from app.keys.access import Admin, check_scene
from app.paging import Page, Paging
from app.schemas import Moment
from app.service import ServiceDep
from app.spreadsheets import csv_line

router = APIRouter(tags=["audit"])


async def _entries(
    key: Admin,
    scene: str | None = None,
    action: str | None = None,
    subject: str | None = None,
    key_id: str | None = None,
    since: Annotated[Moment | None, Query(alias="from")] = None,
    until: Annotated[Moment | None, Query(alias="to")] = None,
) -> sa.Select[AuditEntry]:
    equal = {"scene": scene, "action": action, "subject": subject, "key_id": key_id}
    query = sa.select(AuditEntry).filter_by(**{name: value for name, value in equal.items() if value})
    if scene:
        check_scene(key, scene)
    if key.scenes:
        query = query.where(AuditEntry.scene.in_(key.scenes))
    if since:
        query = query.where(AuditEntry.time >= since.timestamp())
    return query.where(AuditEntry.time <= until.timestamp()) if until else query


Entries = Annotated[sa.Select[AuditEntry], Depends(_entries)]


@router.get("/audit")
def list_audit(entries: Entries, service: ServiceDep, paging: Paging) -> Page[AuditOut]:
    """Who uploaded, queried, viewed, reviewed, exported and deleted what."""
    with service.db.read() as session:
        rows, next_page = paging.fetch(session, entries, AuditEntry.id)
    return Page(items=[AuditOut.model_validate(row) for row in rows], next=next_page)


@router.get("/audit.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
def export_audit(entries: Entries, key: Admin, service: ServiceDep) -> StreamingResponse:
    """The same entries, all in one file."""
    with service.db.write() as session:
        record(session, key, "audit.exported", None, None)
    headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
    return StreamingResponse(_csv(service.db, entries), media_type="text/csv", headers=headers)


def _csv(db: Database, entries: sa.Select[AuditEntry]) -> Iterator[str]:
    yield csv_line(AuditOut.model_fields)
    last_id = 0
    while True:
        with db.read() as session:  # a new snapshot for each batch, so a slow client holds none open
            batch = entries.where(AuditEntry.id > last_id).order_by(AuditEntry.id).limit(1000)
            if not (rows := session.scalars(batch).all()):
                return
        last_id = rows[-1].id
        yield "".join(map(_line, rows))


def _line(row: AuditEntry) -> str:
    cells = AuditOut.model_validate(row).model_dump(mode="json")
    return csv_line((cells | {"detail": json.dumps(row.detail, ensure_ascii=False)}).values())
