"""Answering a stored query once its probe is analysed, and telling those who must know."""

import logging

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.events.log import emit
from app.identify.answer import answer_query
from app.identify.probes import NoProbeError
from app.identify.schemas import Answer, IdentifyForm
from app.identify.tables import Identification, MatchRow
from app.keys.tables import Key
from app.metrics.counters import PROBES, count
from app.problems import is_outage
from app.reviews.service import add_doubts
from app.service import Service
from app.tables import PENDING, Clip

log = logging.getLogger(__name__)


def answerable() -> sa.Select[str]:
    """The ids of the queries whose probe has been analysed, but which have no answer yet."""
    waiting = (Identification.status == "queued", Clip.status.not_in(PENDING) | Clip.camera_id.is_not(None))
    return sa.select(Identification.id).join(Identification.clip).where(*waiting)


def settle(service: Service, identification_id: str) -> None:
    """Answer a query that is `answerable`. If two processes do so at once, one answer is kept."""
    with service.db.read() as session:
        row = session.get(Identification, identification_id)
        if row is None or row.status != "queued":
            return
        answer, error = _attempt(service, session, row)
    with service.db.write() as session:
        row = session.get(Identification, identification_id)
        if row and row.status == "queued":
            _store(session, row, answer, error)


def _attempt(service: Service, session: Session, row: Identification) -> tuple[Answer, str | None]:
    if row.clip.status == "failed":
        return Answer(), row.clip.error
    try:
        return answer_query(session, service.cache, IdentifyForm.model_validate(row.query), row.clip), None
    except NoProbeError as error:
        return Answer(), str(error)
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("ranking failed", extra={"identification_id": row.id})
        return Answer(), "An unexpected error while ranking. The server's log has it."


def _store(session: Session, row: Identification, answer: Answer, error: str | None) -> None:
    named = {match.clip_id for probe in answer.probes for match in probe.matches}
    undeleted = set(session.scalars(sa.select(Clip.id).where(Clip.id.in_(named))))
    matches = [
        {"identification_id": row.id, "probe": index, "rank": rank, "match": match.model_dump(mode="json")}
        | {"clip_id": match.clip_id, "track_id": match.track_id}
        for index, probe in enumerate(answer.probes)
        for rank, match in enumerate(probe.matches)
        if match.clip_id in undeleted
    ]
    if matches:
        session.execute(sa.insert(MatchRow), matches)
    row.status, row.error = "failed" if error else "ready", error
    row.answer = answer.model_dump(mode="json", exclude={"probes": {"__all__": {"matches"}}})
    row.answer["match_counts"] = [len(probe.matches) for probe in answer.probes]
    for probe in answer.probes if row.has_video else ():
        add_doubts(session, row.scene_id, probe)
    _report(session, row, answer, undeleted)


def _report(session: Session, row: Identification, answer: Answer, undeleted: set[str]) -> None:
    """Tell the metrics, the audit log and the event log."""
    for probe in answer.probes:
        count(session, PROBES, probe.outcome)
    result = {"status": row.status, "outcomes": [probe.outcome for probe in answer.probes]}
    facts = result | {"purpose": row.query["purpose"], "version": row.clip.version}
    asker = session.get(Key, row.key_id)
    record(session, asker, "identification.answered", row.clip.scene.name, row.id, **facts)
    found = [
        {"probe_track_id": probe.track_id}
        | match.model_dump(include={"track_id", "clip_id", "camera", "probability"})
        for probe in answer.probes
        for match in probe.matches
        if match.decision == "match" and match.clip_id in undeleted
    ]
    data = {"identification_id": row.id, **result, "error": row.error, "matches": found}
    told_of = [row.clip_id, *(match["clip_id"] for match in found)]
    emit(session, "identification.completed", row.scene_id, row.id, data, told_of)
