"""Reading identifications back, without whatever has been erased since."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.identify.schemas import IdentificationOut, MatchOut, ProbeOut
from app.identify.tables import Identification, MatchRow
from app.keys.access import check_scene
from app.keys.tables import Key
from app.problems import Problem
from app.tables import TrackRow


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
