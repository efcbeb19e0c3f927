from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from app.audit.service import record
from app.events.log import emit
from app.identify.schemas import ProbeOut
from app.keys.tables import Key
from app.people.schemas import SightingOut
from app.people.service import describe_sighting, people_at
from app.people.staleness import pair_unsettled
from app.problems import Problem
from app.reviews.schemas import DoubtOut, ReviewIn, ReviewOut
from app.reviews.tables import Doubt, Review, Subject
from app.tracks.index import get_tracks
from app.tracks.marks import best_fits, marks_of
from app.tracks.service import get_track
from crossview.matching.probability import HANDOVER_S
from crossview.track import Track


class Verdicts(NamedTuple):
    """Pairs of track ids, newest first."""

    confirmed: list[tuple[str, str]]
    rejected: list[tuple[str, str]]


def verdicts_of(session: Session, scene_id: str) -> Verdicts:
    verdicts = Verdicts([], [])
    for review in session.scalars(sa.select(Review).filter_by(scene_id=scene_id).order_by(Review.id.desc())):
        one, other = (subject.track_id for subject in review.subjects)
        if one and other and one != other:  # a new analysis may have made one track of the two
            (verdicts.confirmed if review.verdict == "confirm" else verdicts.rejected).append((one, other))
    return verdicts


def reviews_of(*track_ids: str | InstrumentedAttribute[str]) -> sa.Select[Review]:
    """The reviews that are about all of these tracks."""
    query = sa.select(Review)
    for track_id in track_ids:
        subject = aliased(Subject)
        query = query.join(subject, subject.review_id == Review.id).where(subject.track_id == track_id)
    return query


def add_review(session: Session, key: Key, given: ReviewIn) -> ReviewOut:
    """Store a verdict in place of any earlier one on the pair, and have the people follow it."""
    tracks = [get_track(session, key, track_id) for track_id in (given.track_id, given.other_track_id)]
    one, other = tracks
    if one is other:
        raise Problem(422, "other_track_id: must differ from track_id.")
    if one.clip.scene_id != other.clip.scene_id:
        raise Problem(422, "The tracks belong to different scenes, and no person crosses scenes.")
    if given.verdict == "confirm" and _side_by_side(session, one.id, other.id):
        raise Problem(409, "One camera sees both tracks at the same time, so they are two people.")
    for earlier in session.scalars(reviews_of(one.id, other.id)).all():
        session.delete(earlier)
    review = Review(
        scene=one.clip.scene,
        clip_id=one.clip_id,
        other_clip_id=other.clip_id,
        verdict=given.verdict,
        reviewer=key.name,
        subjects=[
            Subject(
                place=at, clip_id=row.clip_id, track_id=row.id, marks=marks_of(Track.from_bytes(row.features))
            )
            for at, row in enumerate(tracks)
        ],
    )
    session.add(review)
    session.flush()
    pair_unsettled(session, review.scene_id, [one.id, other.id])
    reply = describe_review(review)
    record(session, key, "review.recorded", reply.scene, review.id, **given.model_dump())
    data = reply.model_dump(mode="json")
    emit(session, "review.recorded", review.scene_id, review.id, data, [one.clip_id, other.clip_id])
    return reply


def _side_by_side(session: Session, *track_ids: str) -> bool:
    one, other = get_tracks(session, track_ids)
    one_camera = one.camera == other.camera if one.camera else one.clip_id == other.clip_id
    return one_camera and min(one.span[1], other.span[1]) - max(one.span[0], other.span[0]) > HANDOVER_S


def withdraw_review(session: Session, key: Key, review: Review) -> None:
    pair_unsettled(session, review.scene_id, [each.track_id for each in review.subjects if each.track_id])
    record(session, key, "review.withdrawn", review.scene.name, review.id, reviewer=review.reviewer)
    session.delete(review)


def reattach(session: Session, clip_id: str) -> None:
    """Point the reviews that lost a track of this clip at the track that now covers it best."""
    lost = session.scalars(sa.select(Subject).filter_by(clip_id=clip_id, track_id=None)).all()
    for subject, track_id in zip(
        lost, best_fits(session, clip_id, [each.marks for each in lost]), strict=True
    ):
        subject.track_id = track_id


def describe_review(review: Review) -> ReviewOut:
    one, other = review.subjects
    derived = {"scene": review.scene.name, "track_id": one.track_id, "other_track_id": other.track_id}
    return ReviewOut.model_validate(vars(review) | derived)


def open_doubts(scene_id: str) -> sa.Select[Doubt]:
    reviewed = reviews_of(Doubt.track_id, Doubt.other_id).correlate(Doubt).exists()
    return sa.select(Doubt).where(Doubt.scene_id == scene_id, ~reviewed)


def add_doubts(session: Session, scene_id: str, probe: ProbeOut) -> None:
    """Queue the uncertain candidates of someone in a probe video who has no match."""
    uncertain = {match.track_id: match for match in probe.matches if match.decision == "uncertain"}
    for standing in get_tracks(session, uncertain) if probe.outcome == "uncertain" else ():
        match = uncertain[standing.track_id]
        pair = {"track_id": probe.track_id, "other_id": match.track_id, "probability": match.probability}
        session.add(Doubt(scene_id=scene_id, probe_starts_at=match.probe_starts_at.timestamp(), **pair))


def describe_doubts(session: Session, doubts: Sequence[Doubt]) -> list[DoubtOut]:
    seen = people_at(session, [at for doubt in doubts for at in (doubt.track_id, doubt.other_id)])

    def describe(track_id: str, placed_at: float | None = None) -> SightingOut:
        sighting, person_id = seen[track_id]
        return describe_sighting(sighting._replace(placed_at=placed_at or sighting.placed_at), person_id)

    return [
        DoubtOut(
            probability=doubt.probability,
            tracks=[describe(doubt.track_id, doubt.probe_starts_at), describe(doubt.other_id)],
        )
        for doubt in doubts
    ]
