"""An identification's life: stored as a query, answered once its probe is analysed, and read back."""

import logging
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.clips.intake import add_clip, stored
from app.clips.spool import Received
from app.events.log import emit
from app.identify.answer import answer_query
from app.identify.probes import NoProbeError, obstacle_to, tracks_of_person
from app.identify.schemas import Answer, IdentificationOut, IdentifyForm, MatchOut, ProbeOut
from app.identify.tables import Identification, MatchRow
from app.keys.access import check_scene
from app.keys.tables import Key
from app.metrics.counters import PROBES, count
from app.people.service import get_person
from app.problems import Problem, is_outage
from app.reviews.service import add_doubts
from app.scenes.service import cameras_of, get_scene
from app.service import Service
from app.tables import PENDING, Clip, TrackRow
from app.tracks.service import get_track

_VIDEO_FIELDS = {"camera", "start", "framing", "at_s"}
log = logging.getLogger(__name__)


def ask(service: Service, key: Key, form: IdentifyForm, received: Received | None) -> str:
    """Store a query, with its probe video if it has one, and give its id."""
    if [form.track_id, form.person_id, received].count(None) != 2:
        raise Problem(422, "Give exactly one of track_id, person_id and file.")
    if received:
        return _ask_by_video(service, key, form, received)
    if extra := _VIDEO_FIELDS & form.model_dump(exclude_defaults=True).keys():
        raise Problem(422, f"{', '.join(sorted(extra))}: only for a probe file.")
    with service.db.write() as session:
        clip = _probe_clip(session, key, form)
        if form.scene not in (None, clip.scene.name):
            raise Problem(422, "scene: the probe belongs to another, and no search crosses scenes.")
        return _add_query(session, key, form, clip, clip.camera.name if clip.camera else None)


def _probe_clip(session: Session, key: Key, form: IdentifyForm) -> Clip:
    """The clip of the track that is asked about, or of the person's longest."""
    if form.track_id:
        clip = get_track(session, key, form.track_id).clip
        if obstacle := obstacle_to(clip):
            raise Problem(409, obstacle)
        return clip
    person = get_person(session, key, form.person_id or "")
    if not (tracks := tracks_of_person(session, person.id, person.scene)):
        raise Problem(409, "The person's clips must be analysed again. Ask once they are ready.")
    return tracks[0].clip


def _ask_by_video(service: Service, key: Key, form: IdentifyForm, received: Received) -> str:
    if form.scene is None:
        raise Problem(422, "scene: required with a probe file.")
    with service.db.read() as session:
        get_scene(session, key, form.scene)
    with stored(service, key, received, form.start, form.framing) as (session, clip):
        if form.align == "clock" and clip.start_source == "assumed":
            raise Problem(422, "start: required for align=clock, since the file's tags give no time.")
        scene = get_scene(session, key, form.scene)
        for camera in cameras_of(session, scene.id):
            if camera.name == form.camera:
                clip.placed_at += camera.offset_at(clip.start_at)
        add_clip(session, clip, scene, None)
        return _add_query(session, key, form, clip, form.camera)


def _add_query(session: Session, key: Key, form: IdentifyForm, clip: Clip, camera: str | None) -> str:
    align = form.align or ("clock" if clip.camera or clip.start_source == "caller" else "search")
    settled = {"align": align, "camera": camera, "cues": list(dict.fromkeys(form.cues))}
    query = form.model_dump(mode="json") | settled
    session.add(row := Identification(scene_id=clip.scene_id, clip=clip, key_id=key.id, query=query))
    session.flush()
    asked = {name: query[name] for name in ("purpose", "track_id", "person_id", "align", "cues")}
    record(session, key, "identification.asked", clip.scene.name, row.id, clip_id=clip.id, **asked)
    return row.id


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


def get_identification(session: Session, key: Key, identification_id: str) -> Identification:
    if (row := session.get(Identification, identification_id)) is None:
        raise Problem(404, "There is no such identification.")
    check_scene(key, row.clip.scene.name)
    return row


def describe_identifications(session: Session, rows: Sequence[Identification]) -> list[IdentificationOut]:
    replies = {row.id: _describe(row) for row in rows}
    matches = (
        sa.select(MatchRow.identification_id, MatchRow.probe, MatchRow.match, TrackRow.person_id)
        .outerjoin(TrackRow, TrackRow.id == MatchRow.track_id)
        .where(MatchRow.identification_id.in_(replies))
        .order_by(MatchRow.rank)
    )
    for row_id, index, match, person_id in session.execute(matches):
        replies[row_id].probes[index].matches.append(
            MatchOut.model_validate(match | {"person_id": person_id})
        )
    for row in rows:
        for probe, found in zip(replies[row.id].probes, row.answer.get("match_counts", []), strict=True):
            if len(probe.matches) < found:
                _forget_erased(probe)
    return list(replies.values())


def _forget_erased(probe: ProbeOut) -> None:
    """An outcome must not tell of a candidate whose clip has been erased."""
    decisions = {match.decision for match in probe.matches}
    if probe.outcome in ("match", "uncertain") and probe.outcome not in decisions:
        probe.outcome = "uncertain" if "uncertain" in decisions else "no_match"


def _describe(row: Identification) -> IdentificationOut:
    status = "processing" if row.status == "queued" and row.clip.status != "queued" else row.status
    own = {"id": row.id, "status": status, "error": row.error, "created_at": row.created_at}
    where = {"scene": row.clip.scene.name, "clip_id": row.clip_id}
    return IdentificationOut.model_validate(row.query | row.answer | own | where)
