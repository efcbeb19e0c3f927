"""Reading people and their appearances."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.keys.access import check_scene
from app.keys.tables import Key
from app.people.schemas import AppearanceOut, PersonOut, Side, SightingOut
from app.people.staleness import UNCOUNTED
from app.people.tables import Membership, Person, Regrouping
from app.problems import Problem
from app.schemas import utc
from app.tables import Camera, Clip, Status, TrackRow
from app.tracks.index import READY, Sighting, Span, select_sightings, tracks_in
from crossview.track import Track

HAS_TRACKS = sa.exists().where(TrackRow.person_id == Person.id)
_SIDES: tuple[Side, ...] = ("front", "side", "back")


def survivor(session: Session, person_id: str) -> str:
    """The id that a person has now, which differs if they were merged into another."""
    return session.scalar(sa.select(Person.merged_into).where(Person.id == person_id)) or person_id


def get_person(session: Session, key: Key, person_id: str) -> Person:
    """A person, or the one whom they were merged into."""
    person = session.scalar(sa.select(Person).where(Person.id == survivor(session, person_id), HAS_TRACKS))
    if person is None:
        raise Problem(404, "There is no such person.")
    check_scene(key, person.scene.name)
    return person


def people_in(scene_id: str, span: Span | None) -> sa.Select[Person]:
    seen = Person.id.in_(_tracks_of(scene_id, span)) if span else HAS_TRACKS
    return sa.select(Person).where(Person.scene_id == scene_id, seen)


def progress(session: Session, scene_id: str, span: Span | None = None) -> tuple[Status, str | None]:
    """Whether all ready clips of a span are counted in the scene's people, and if that failed, why."""
    if not session.scalar(sa.select(_tracks_of(scene_id, span).where(READY, UNCOUNTED).exists())):
        return "ready", None
    error = session.scalar(sa.select(Regrouping.error).where(Regrouping.scene_id == scene_id))
    return "failed" if error else "processing", error


def _tracks_of(scene_id: str, span: Span | None) -> sa.Select[str | None]:
    return (
        sa.select(TrackRow.person_id).join_from(Camera, Clip).join(TrackRow).where(tracks_in(scene_id, span))
    )


def sightings_of(session: Session, person_ids: Collection[str]) -> dict[str, list[Sighting]]:
    """Each person's tracks, in order of time."""
    query = select_sightings().add_columns(TrackRow.person_id).join_from(TrackRow, Clip).join(Camera)
    query = query.where(TrackRow.person_id.in_(person_ids))
    found = defaultdict(list)
    for *sighting, person_id in session.execute(
        query.order_by(Clip.placed_at + TrackRow.start_s, TrackRow.id)
    ):
        found[person_id].append(Sighting._make(sighting))
    return found


def describe_people(session: Session, people: Sequence[Person]) -> list[PersonOut]:
    seen = sightings_of(session, [person.id for person in people])
    return [
        PersonOut(
            id=person.id,
            number=person.number,
            scene=person.scene.name,
            track_ids=[each.track_id for each in seen[person.id]],
            cameras=sorted({each.camera for each in seen[person.id]}),
            starts_at=utc(seen[person.id][0].span[0]),
            ends_at=utc(max(each.span[1] for each in seen[person.id])),
        )
        for person in people
    ]


def people_at(session: Session, track_ids: Collection[str]) -> dict[str, tuple[Sighting, str | None]]:
    """Those of some tracks that exist, each with its person's id."""
    query = select_sightings().add_columns(TrackRow.person_id).join_from(TrackRow, Clip).outerjoin(Camera)
    rows = session.execute(query.where(TrackRow.id.in_(track_ids)))
    return {columns[0]: (Sighting._make(columns), person_id) for *columns, person_id in rows}


def describe_sighting(sighting: Sighting, person_id: str | None) -> SightingOut:
    starts_at, ends_at = map(utc, sighting.span)
    derived = {
        "camera": sighting.camera or None,
        "person_id": person_id,
        "starts_at": starts_at,
        "ends_at": ends_at,
    }
    return SightingOut.model_validate(sighting._asdict() | derived)


def describe_appearances(session: Session, track_ids: Collection[str]) -> list[AppearanceOut]:
    """Some tracks, in order of time."""
    seen = people_at(session, track_ids)
    query = sa.select(TrackRow.id, TrackRow.features, Membership.probability).outerjoin(Membership)
    rows = session.execute(query.where(TrackRow.id.in_(seen)).execution_options(yield_per=1))
    appearances = [
        AppearanceOut(
            **dict(describe_sighting(*seen[track_id])),
            probability=chance,
            side=side_seen(Track.from_bytes(stored)),
        )
        for track_id, stored, chance in rows
    ]
    return sorted(appearances, key=lambda each: (each.starts_at, each.track_id))


def side_seen(track: Track) -> Side:
    """The quarter of the body that faced the camera for longest, counting moments by their confidence."""
    turned = np.arccos(np.cos(track.heading))
    quarters = np.digitize(turned, [np.pi / 4, 3 * np.pi / 4])
    return _SIDES[int(np.bincount(quarters, track.confidence.mean(1) + 1e-6).argmax())]
