"""Between the database and `crossview.matching.people`: reading a scene's roster and storing each change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.events.log import EventType, emit
from app.people.service import HAS_TRACKS
from app.people.staleness import UNCOUNTED
from app.people.tables import FusedPose, Membership, Person
from app.reviews.service import Verdicts, verdicts_of
from app.reviews.tables import Doubt
from app.tables import Camera, Clip, Scene, TrackRow, new_id
from app.tracks.index import Sighting, get_tracks, made_by, select_sightings
from crossview.arrays import Ints
from crossview.matching.grouping import Pair
from crossview.matching.people import NOBODY, Change, Roster
from crossview.methods import VERSIONS


class OutdatedError(Exception):
    """The tracks or verdicts changed while they were being grouped."""


@dataclass
class Update:
    """One pass over a scene's stale tracks, from one snapshot of them."""

    scene_id: str
    sightings: list[Sighting]
    roster: Roster
    verdicts: Verdicts
    person_ids: dict[int, str]  # by the roster's numbers
    stored: Ints  # the roster's people as the database has them
    weighed: list[Sighting] = field(default_factory=list)  # for the change that comes next

    @classmethod
    def read(cls, session: Session, scene: Scene) -> Self:
        query = select_sightings().add_columns(Person.id, Person.number, UNCOUNTED)
        query = (
            query.join_from(Camera, Clip).join(TrackRow).outerjoin(Person, Person.id == TrackRow.person_id)
        )
        current = Camera.scene_id == scene.id, made_by(VERSIONS[scene.method])
        rows = session.execute(query.where(*current).order_by(TrackRow.id)).all()
        sightings = [Sighting._make(row[:-3]) for row in rows]
        enters_s, leaves_s = np.reshape([each.span for each in sightings], (-1, 2)).T
        people = np.array([number - 1 if number else NOBODY for *_, number, _ in rows], int)
        cameras = np.unique(np.array([each.camera for each in sightings], object), return_inverse=True)[1]
        roster = Roster(cameras, enters_s, leaves_s, people, np.array([row[-1] for row in rows], bool))
        person_ids = {number - 1: person_id for *_, person_id, number, _ in rows if number}
        return cls(scene.id, sightings, roster, verdicts_of(session, scene.id), person_ids, people.copy())

    def pairs(self) -> tuple[list[Pair], list[Pair]]:
        """The confirmed and the rejected pairs, as places in the roster. A probe's track has none."""
        place = {each.track_id: at for at, each in enumerate(self.sightings)}
        confirmed, rejected = (
            [(place[one], place[other]) for one, other in pairs if one in place and other in place]
            for pairs in self.verdicts
        )
        return confirmed, rejected

    def check(self, session: Session) -> None:
        """Raise OutdatedError unless what is being weighed still stands."""
        standing = get_tracks(session, [each.track_id for each in self.weighed])
        if standing != sorted(self.weighed) or verdicts_of(session, self.scene_id) != self.verdicts:
            raise OutdatedError

    def store(self, session: Session, change: Change) -> None:
        self.check(session)
        moved, gains = np.flatnonzero(self.roster.people != self.stored), defaultdict(list)
        for at in moved.tolist():
            gains[int(self.roster.people[at])].append(self.sightings[at])
        self._add_people(session, sorted(gains.keys() - self.person_ids.keys()))
        given = sa.update(TrackRow).where(TrackRow.id == sa.bindparam("track_id"))
        for number, tracks in gains.items():
            track_ids = [{"track_id": each.track_id} for each in tracks]
            session.connection().execute(given.values(person_id=self.person_ids[number]), track_ids)
        stale = [self.person_ids[number] for number in {*gains, *self.stored[moved].tolist()} - {NOBODY}]
        session.execute(sa.delete(FusedPose).where(FusedPose.person_id.in_(stale)))
        for gone, into in change.merged.items():
            _merge(session, self.person_ids[gone], self.person_ids[into])
        self._store_links(session, change)
        self._announce(session, change, gains)
        self.stored = self.roster.people.copy()

    def _add_people(self, session: Session, numbers: Sequence[int]) -> None:
        """The roster's own numbers will not do: it leaves out those whose clips wait to be analysed again."""
        last = session.scalar(sa.select(sa.func.max(Person.number)).filter_by(scene_id=self.scene_id)) or 0
        for shown, number in enumerate(numbers, last + 1):
            self.person_ids[number] = new_id()
            session.add(Person(id=self.person_ids[number], scene_id=self.scene_id, number=shown))
        session.flush()

    def _store_links(self, session: Session, change: Change) -> None:
        track_ids = [self.sightings[at].track_id for at in change.tracks]
        session.execute(sa.delete(Membership).where(Membership.track_id.in_(track_ids)))
        session.add_all(
            Membership(track_id=track_id, probability=None if np.isnan(chance) else chance)
            for track_id, chance in zip(track_ids, change.probability.tolist(), strict=True)
        )
        weighed_anew = Doubt.track_id.in_(track_ids) | Doubt.other_id.in_(track_ids)
        session.execute(sa.delete(Doubt).where(weighed_anew, Doubt.probe_starts_at.is_(None)))
        for *pair, chance in change.doubts:
            one, other = sorted(self.sightings[int(at)].track_id for at in pair)
            session.add(Doubt(scene_id=self.scene_id, track_id=one, other_id=other, probability=chance))

    def _announce(self, session: Session, change: Change, gains: dict[int, list[Sighting]]) -> None:
        def tell(kind: EventType, number: int, tracks: Iterable[Sighting], facts: dict[str, object]) -> None:
            person_id, clip_ids = self.person_ids[number], {each.clip_id for each in tracks}
            standing = session.scalars(sa.select(Clip.id).where(Clip.id.in_(clip_ids))).all()
            emit(session, kind, self.scene_id, person_id, {"person_id": person_id} | facts, standing)

        for new, old in change.split.items():
            tell("person.split", new, gains[new], {"from": self.person_ids[old]})
        for gone, into in change.merged.items():
            tell("person.merged", gone, gains.get(into, []), {"into": self.person_ids[into]})
        sizes = np.bincount(self.roster.people - NOBODY)
        for number, tracks in gains.items():
            if sizes[number - NOBODY] > 1 and number not in change.split:
                tell("person.linked", number, tracks, {"track_ids": [each.track_id for each in tracks]})


def _merge(session: Session, gone_id: str, into_id: str) -> None:
    """The tracks that wait to be analysed again, which the roster leaves out, go along too."""
    leading_there = (Person.id == gone_id) | (Person.merged_into == gone_id)
    session.execute(sa.update(Person).where(leading_there).values(merged_into=into_id))
    session.execute(sa.update(TrackRow).where(TrackRow.person_id == gone_id).values(person_id=into_id))


def forget_absent(session: Session, scene_id: str) -> None:
    """Delete the people who have no tracks left, and with them the ids that led to them."""
    session.execute(
        sa.delete(Person).where(Person.scene_id == scene_id, Person.merged_into.is_(None), ~HAS_TRACKS)
    )
