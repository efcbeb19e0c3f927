"""Routes that give people and tracks as files."""

from collections.abc import Iterator
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse, StreamingResponse

from app.audit.service import record
from app.clips.service import get_clip
from app.database import Database
from app.keys.access import Reader
from app.keys.tables import Key
from app.people.formats import coco_keypoints, mot_rows, mot_text
from app.people.schemas import AppearanceOut
from app.people.service import describe_appearances, get_person
from app.people.staleness import UNCOUNTED
from app.people.tables import Person
from app.problems import Problem
from app.scenes.service import get_scene
from app.service import ServiceDep
from app.spreadsheets import csv_line
from app.tables import TrackRow
from app.tracks.service import get_track
from crossview.track import Track

router = APIRouter(tags=["people"])
_BATCH = 200


def download(db: Database, key: Key, scene: str, subject: str, filename: str) -> dict[str, str]:
    """Put an export on record, and give its headers. `filename` must hold no user's text."""
    with db.write() as session:
        record(session, key, "people.exported", scene, subject, file=filename)
    return {"Content-Disposition": f'attachment; filename="{filename}"'}


def _file(media_type: str) -> dict[str, Any]:
    return {"response_class": StreamingResponse, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/scenes/{scene}/people.csv", **_file("text/csv"))
def export_people(
    scene: str,
    key: Reader,
    service: ServiceDep,
    person_id: Annotated[str | None, Query(description="Only this person.")] = None,
) -> StreamingResponse:
    """Every appearance of the people so far, one to a row."""
    with service.db.read() as session:
        scene_id = get_scene(session, key, scene).id
        query = sa.select(TrackRow.id).join(Person, Person.id == TrackRow.person_id)
        if person_id is not None:
            query = query.where(Person.id == get_person(session, key, person_id).id)
        track_ids = list(session.scalars(query.where(Person.scene_id == scene_id).order_by(TrackRow.id)))
    headers = download(service.db, key, scene, scene_id, "people.csv")
    return StreamingResponse(_csv(service.db, track_ids), media_type="text/csv", headers=headers)


def _csv(db: Database, track_ids: list[str]) -> Iterator[str]:
    yield csv_line(AppearanceOut.model_fields)
    for at in range(0, len(track_ids), _BATCH):
        with db.read() as session:  # a new snapshot for each batch, so a slow client holds none open
            appearances = describe_appearances(session, track_ids[at : at + _BATCH])
        yield "".join(csv_line(each.model_dump(mode="json").values()) for each in appearances)


@router.get("/clips/{clip_id}/mot.txt", **_file("text/plain"))
def export_mot(clip_id: str, key: Reader, service: ServiceDep) -> StreamingResponse:
    """A clip's boxes as a MOTChallenge file. An id is a person's `number`, the same in every clip."""
    with service.db.read() as session:
        clip = get_clip(session, key, clip_id)
        if clip.camera is None or clip.status != "ready":
            raise Problem(409, "Only a ready clip of a scene's camera has people.")
        if session.scalar(sa.select(TrackRow.id).where(TrackRow.clip_id == clip.id, UNCOUNTED).limit(1)):
            raise Problem(409, "The clip's people are still being found.", {"Retry-After": "2"})
        query = sa.select(Person.number, TrackRow.features).join(TrackRow, Person.id == TrackRow.person_id)
        query = query.where(TrackRow.clip_id == clip.id).order_by(TrackRow.start_s)
        rows = [
            mot_rows(number, Track.from_bytes(stored), clip.fps)
            for number, stored in session.execute(query.execution_options(yield_per=1))
        ]
    headers = download(service.db, key, clip.scene.name, clip.id, f"{clip.id}.txt")
    return StreamingResponse(mot_text(rows), media_type="text/plain", headers=headers)


@router.get("/tracks/{track_id}/coco.json")
def export_coco(track_id: str, key: Reader, service: ServiceDep) -> JSONResponse:
    """A track's 2D joints as a COCO keypoints file. An image's id is its frame, counted from 0."""
    with service.db.read() as session:
        row = get_track(session, key, track_id)
        track, clip = Track.from_bytes(row.features), row.clip
    headers = download(service.db, key, clip.scene.name, row.id, f"{row.id}.json")
    return JSONResponse(coco_keypoints(row.id, track, clip), headers=headers)
