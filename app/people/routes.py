import math
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import FiniteFloat
from starlette.concurrency import run_in_threadpool

from app.audit.service import record_view
from app.keys.access import Reader
from app.paging import Page, Paging
from app.people import service as people
from app.people.exports import download
from app.people.poses import Pose, describe_pose, order_pose, read_pose
from app.people.schemas import AppearanceOut, PeopleOut, PersonOut, PoseOut
from app.people.tables import Person
from app.problems import Problem
from app.scenes.service import get_scene
from app.schemas import Moment
from app.service import ServiceDep
from app.tables import PENDING, TrackRow
from app.waiting import point_to, wait_for
from crossview.multiview import to_bvh, to_trc

router = APIRouter(tags=["people"])
_ALL_TIME_S = 1e12
_MERGED: dict[int | str, dict[str, Any]] = {308: {"description": "The person was merged into another."}}


def _person(person_id: str, key: Reader, service: ServiceDep, request: Request) -> Person:
    with service.db.read() as session:
        person = people.get_person(session, key, person_id)
    if person.id != person_id:
        here = request.url.replace(scheme="", netloc="", path=request.url.path.replace(person_id, person.id))
        raise Problem(308, f"This person was merged into {person.id}.", {"Location": str(here)})
    record_view(service.db, key, "person.viewed", person.scene.name, person.id)
    return person


Current = Annotated[Person, Depends(_person)]


@router.get("/scenes/{scene}/people")
def list_people(
    scene: str,
    key: Reader,
    service: ServiceDep,
    paging: Paging,
    since: Annotated[Moment | None, Query(alias="from", description="Only those seen at or after.")] = None,
    until: Annotated[Moment | None, Query(alias="to", description="Only those seen at or before.")] = None,
) -> PeopleOut:
    """The people found so far, each with all of their tracks."""
    limits = since.timestamp() if since else -_ALL_TIME_S, until.timestamp() if until else _ALL_TIME_S
    if limits[0] > limits[1]:
        raise Problem(422, "from: must not be later than to.")
    span = limits if since or until else None
    with service.db.read() as session:
        scene_id = get_scene(session, key, scene).id
        rows, next_page = paging.fetch(session, people.people_in(scene_id, span), Person.id)
        status, error = people.progress(session, scene_id, span)
        items = people.describe_people(session, rows)
    record_view(service.db, key, "people.listed", scene, scene_id)
    return PeopleOut(status=status, error=error, items=items, next=next_page)


@router.get("/people/{person_id}", responses=_MERGED)
def get_person(person: Current, key: Reader, service: ServiceDep) -> PersonOut:
    with service.db.read() as session:
        return people.describe_people(session, [people.get_person(session, key, person.id)])[0]


@router.get("/people/{person_id}/appearances", responses=_MERGED)
def list_appearances(person: Current, service: ServiceDep, paging: Paging) -> Page[AppearanceOut]:
    """Where and when a person was seen, and from which side. Each page is in order of time."""
    with service.db.read() as session:
        query = sa.select(TrackRow).where(TrackRow.person_id == person.id)
        rows, next_page = paging.fetch(session, query, TrackRow.id)
        return Page(items=people.describe_appearances(session, [row.id for row in rows]), next=next_page)


@router.get(
    "/people/{person_id}/pose",
    response_model=PoseOut,
    responses=_MERGED | {202: {"model": PoseOut, "description": "Not fused yet. Poll `Location`."}},
)
async def get_pose(
    person: Current,
    key: Reader,
    service: ServiceDep,
    request: Request,
    form: Annotated[Literal["json", "trc", "bvh"], Query(alias="format")] = "json",
    from_s: Annotated[FiniteFloat | None, Query(description="Leave out earlier moments.")] = None,
    to_s: Annotated[FiniteFloat | None, Query(description="Leave out later moments.")] = None,
    wait_s: Annotated[float, Query(ge=0, le=300, description="How long to wait before a 202.")] = 20,
) -> Response:
    """A person's 3D pose, fused from every camera that saw them. TRC and BVH are downloads."""
    span = -math.inf if from_s is None else from_s, math.inf if to_s is None else to_s
    pose = Pose("queued", 0, None)

    def fused() -> bool:
        nonlocal pose
        with service.db.read() as session:
            found = read_pose(session, people.get_person(session, key, person.id).id, *span)
        if found is None:
            with service.db.write() as session:
                found = order_pose(session, people.get_person(session, key, person.id).id)
        pose = found
        return pose.status not in PENDING

    def reply() -> Response:
        if form == "json" or pose.status in PENDING:
            return describe_pose(pose)
        if pose.sequence is None or not len(pose.sequence.times_s):
            raise Problem(409, "There is no pose to export.")
        headers = download(service.db, key, person.scene.name, person.id, f"{person.id}.{form}")
        return PlainTextResponse((to_trc if form == "trc" else to_bvh)(pose.sequence), headers=headers)

    await wait_for(request, fused, wait_s)
    response = await run_in_threadpool(reply)
    point_to(response, str(request.url.replace(scheme="", netloc="")), pose.status)
    return response
