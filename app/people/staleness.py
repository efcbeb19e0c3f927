"""Saying which tracks must be grouped again, and queuing the job that does it."""

import time
from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.jobs import REGROUP_PEOPLE, enqueue
from app.people.tables import FusedPose, Membership, Person, Regrouping
from app.tables import PENDING, Camera, Clip, TrackRow
from app.tracks.index import tracks_in
from crossview.matching.people import STRETCH_S

_WHILE_ANALYSING_S = 10.0  # more tracks are on their way, and analysis needs the processor more

UNCOUNTED = ~sa.exists().where(Membership.track_id == TrackRow.id)
"""The condition for a track that has yet to be grouped."""


def clip_unsettled(session: Session, clip: Clip) -> None:
    """A clip's tracks came, moved or are going: regroup them, and the others that they bear on."""
    span = clip.placed_at, clip.placed_at + clip.duration_s
    meanwhile = (
        sa.select(TrackRow.id).join_from(Camera, Clip).join(TrackRow).where(tracks_in(clip.scene_id, span))
    )
    people = sa.select(TrackRow.person_id).where(TrackRow.clip_id == clip.id).correlate(None)
    if any(session.scalars(people).all()):
        _uncount(session, meanwhile.where(TrackRow.person_id.in_(people)))
        session.execute(sa.delete(FusedPose).where(FusedPose.person_id.in_(people)))
    if clip.duration_s > STRETCH_S:  # its tracks may outlast the stretch that is regrouped for them
        _uncount(session, meanwhile.where(Clip.placed_at + TrackRow.start_s >= span[0]))
    pending = sa.exists().where(Clip.scene_id == clip.scene_id, Clip.status.in_(PENDING))
    busy = session.scalar(sa.select(pending.where(Clip.camera_id.is_not(None))))
    queue_regrouping(session, clip.scene_id, _WHILE_ANALYSING_S if busy else 0)


def scene_unsettled(session: Session, scene_id: str, delay_s: float) -> None:
    people = sa.select(Person.id).where(Person.scene_id == scene_id)
    session.execute(sa.delete(FusedPose).where(FusedPose.person_id.in_(people)))
    _uncount(session, sa.select(TrackRow.id).where(TrackRow.person_id.in_(people)))
    queue_regrouping(session, scene_id, delay_s)


def pair_unsettled(session: Session, scene_id: str, track_ids: Collection[str]) -> None:
    """A verdict on two tracks came or went. If they are one person, any of its tracks may change sides."""
    pair = TrackRow.id.in_(track_ids)
    shared = (
        sa.select(TrackRow.person_id).where(pair).group_by(TrackRow.person_id).having(sa.func.count() > 1)
    )
    _uncount(session, sa.select(TrackRow.id).where(pair | TrackRow.person_id.in_(shared.correlate(None))))
    queue_regrouping(session, scene_id)


def _uncount(session: Session, track_ids: sa.Select[str]) -> None:
    session.execute(sa.delete(Membership).where(Membership.track_id.in_(track_ids)))


def queue_regrouping(session: Session, scene_id: str, delay_s: float = 0) -> None:
    """Queue the job, unless one that has not begun will run as soon."""
    state, due_at = session.merge(Regrouping(scene_id=scene_id, error=None)), time.time() + delay_s
    if state.due_at is None or state.due_at > due_at:
        state.due_at = due_at
        enqueue(session, REGROUP_PEOPLE, scene_id, key=scene_id, delay_s=delay_s)
