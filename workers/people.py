"""Keeping a scene's people up to date, and fusing a person's pose."""

import logging
import time

import sqlalchemy as sa

from app.people.poses import origin_of, pack
from app.people.service import sightings_of
from app.people.staleness import queue_regrouping
from app.people.tables import FusedPose, Regrouping
from app.people.updates import OutdatedError, Update, forget_absent
from app.problems import is_outage
from app.service import Service
from app.tables import Scene, TrackRow
from crossview.matching import Placed
from crossview.matching.people import regroup
from crossview.multiview.stretches import fuse_in_stretches
from crossview.track import Track

_TURN_S = 15  # a long scene then goes to the back of the queue, so other work and a drain need not wait
log = logging.getLogger(__name__)


def regroup_people(worker: Service, scene_id: str) -> None:
    """Group a scene's stale tracks. Each stretch of time is stored as it is done."""
    with worker.db.write() as session:
        if (state := session.get(Regrouping, scene_id)) is None:
            return
        state.due_at = None
        forget_absent(session, scene_id)
    try:
        finished = _take_turn(worker, scene_id)
    except OutdatedError:
        finished = False
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("grouping people failed", extra={"scene_id": scene_id})
        with worker.db.write() as session:
            failed = sa.update(Regrouping).where(Regrouping.scene_id == scene_id)
            session.execute(failed.values(error="An unexpected error. The worker's log has it."))
        return
    if not finished:
        with worker.db.write() as session:
            if session.get(Scene, scene_id):
                queue_regrouping(session, scene_id)


def _take_turn(worker: Service, scene_id: str) -> bool:
    with worker.db.read() as session:
        if (scene := session.get(Scene, scene_id)) is None:
            return True
        update = Update.read(session, scene)

    def load(wanted: list[int]) -> list[Placed]:
        update.weighed = [update.sightings[at] for at in wanted]
        with worker.db.read() as session:
            update.check(session)
            return worker.cache.placed(session, update.weighed)

    deadline = time.monotonic() + _TURN_S
    for change in regroup(update.roster, load, *update.pairs()):
        with worker.db.write() as session:
            update.store(session, change)
        if time.monotonic() > deadline:
            break
    return not update.roster.stale.any()


def fuse_pose(worker: Service, person_id: str) -> None:
    with worker.db.read() as session:
        row = session.get(FusedPose, person_id)
        if row is None or row.status != "queued":
            return
        sightings = sightings_of(session, [person_id])[person_id]
        query = sa.select(TrackRow.id, TrackRow.features).where(TrackRow.person_id == person_id)
        tracks = {track_id: Track.from_bytes(stored) for track_id, stored in session.execute(query)}
    try:
        origin = origin_of(sightings)
        arrays = pack(
            fuse_in_stretches([(tracks[each.track_id], each.placed_at - origin) for each in sightings])
        )
    except Exception:
        log.exception("fusing a pose failed", extra={"person_id": person_id})
        arrays = None
    with worker.db.write() as session:
        # If the tracks changed, so did the order: it is gone, or has a job of its own.
        row = session.get(FusedPose, person_id)
        if row and sightings_of(session, [person_id])[person_id] == sightings:
            row.status, row.arrays = "ready" if arrays else "failed", arrays
