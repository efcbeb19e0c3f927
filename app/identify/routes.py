from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from app.audit.service import record, record_view
from app.clips.erasure import erase_clip
from app.clips.form import documented, read_form
from app.events.tables import Event
from app.identify import service as identifications
from app.identify.asking import ask
from app.identify.schemas import IdentificationOut, IdentifyForm
from app.identify.tables import Identification
from app.keys.access import Admin, Identifier, Reader, check_own, needs
from app.keys.tables import Key
from app.paging import Page, Paging
from app.scenes.service import in_scenes
from app.service import ServiceDep
from app.waiting import point_to

router = APIRouter(tags=["identify"])


@router.post(
    "/identify",
    responses={202: {"model": IdentificationOut, "description": "Not answered yet. Poll `Location`."}},
    openapi_extra=documented(IdentifyForm, needs_file=False),
)
async def identify(
    key: Identifier, service: ServiceDep, request: Request, response: Response
) -> IdentificationOut:
    """Rank the tracks of a scene's other cameras against a stored track, a person or a probe video."""
    async with read_form(request, service, IdentifyForm) as (form, received):
        identification_id = await run_in_threadpool(ask, service, key, form, received)
    await request.app.state.answerer.wait(request, identification_id, form.wait_s)
    reply = await run_in_threadpool(get_identification, identification_id, key, service)
    point_to(response, f"/identifications/{identification_id}", reply.status)
    return reply


@router.get("/identifications")
def list_identifications(
    key: Reader, service: ServiceDep, paging: Paging, scene: str | None = None
) -> Page[IdentificationOut]:
    with service.db.read() as session:
        query = sa.select(Identification).where(in_scenes(session, key, scene, Identification.scene_id))
        rows, next_page = paging.fetch(session, query, Identification.id)
        page = Page(items=identifications.describe_identifications(session, rows), next=next_page)
    for name, scene_id in {row.clip.scene.name: row.scene_id for row in rows}.items():
        record_view(service.db, key, "identifications.listed", name, scene_id)
    return page


@router.get("/identifications/{identification_id}")
def get_identification(
    identification_id: str, key: Annotated[Key, Depends(needs("read", "identify"))], service: ServiceDep
) -> IdentificationOut:
    """A stored query and its answer. The scope `identify` reads only the key's own."""
    with service.db.read() as session:
        row = identifications.get_identification(session, key, identification_id)
        check_own(key, row.key_id)
        [reply] = identifications.describe_identifications(session, [row])
    if row.key_id != key.id:  # the asker is already on record
        record_view(service.db, key, "identification.viewed", reply.scene, reply.id)
    return reply


@router.delete("/identifications/{identification_id}", status_code=204)
def delete_identification(identification_id: str, key: Admin, service: ServiceDep) -> None:
    """Erase a query and its answer, and its probe video if it had one."""
    with service.db.write() as session:
        row = identifications.get_identification(session, key, identification_id)
        record(session, key, "identification.deleted", row.clip.scene.name, row.id)
        session.execute(sa.delete(Event).where(Event.scene_id == row.scene_id, Event.subject == row.id))
        if row.has_video:
            erase_clip(session, row.clip, key)
        else:
            session.delete(row)
