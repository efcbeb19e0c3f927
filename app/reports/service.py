"""What goes into a report."""

from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.identify.schemas import IdentificationOut, MatchOut, ProbeOut
from app.identify.service import describe_identifications, get_identification
from app.keys.tables import Key
from app.problems import Problem
from app.reports.cutter import Cutter
from app.reports.excerpts import Excerpt, Plan
from app.reviews.service import reviews_of
from app.reviews.tables import Review
from app.tables import Clip

MOST_EXCERPTS = 24
_ALWAYS_SHOWN = 3  # of each probe's nearest candidates, whatever their decision


@dataclass
class Candidate:
    """A match with all that the report says of it. `no_excerpt` is why one that was wanted is missing."""

    probe: ProbeOut
    match: MatchOut
    rank: int
    review: Review | None
    cut: tuple[Plan, Excerpt] | None = None
    no_excerpt: str | None = None

    @property
    def notable(self) -> bool:
        return self.rank <= _ALWAYS_SHOWN or self.match.decision != "no_match" or self.review is not None


@dataclass
class Report:
    answer: IdentificationOut
    clips: dict[str, Clip]
    candidates: dict[str, list[Candidate]] = field(default_factory=dict)  # by the probe's track


def answered(session: Session, key: Key, identification_id: str) -> IdentificationOut:
    [answer] = describe_identifications(session, [get_identification(session, key, identification_id)])
    if answer.status == "failed":
        raise Problem(409, f"The identification failed: {answer.error}")
    if answer.status != "ready":
        raise Problem(409, "The identification has no answer yet.", {"Retry-After": "2"})
    return answer


def gather_report(session: Session, answer: IdentificationOut) -> Report:
    named = {answer.clip_id, *(match.clip_id for probe in answer.probes for match in probe.matches)}
    probe_first = (
        sa.select(Clip).where(Clip.id.in_(named)).order_by(Clip.id != answer.clip_id, Clip.placed_at)
    )
    report = Report(answer, {clip.id: clip for clip in session.scalars(probe_first)})
    for probe in answer.probes:
        reviews = {
            subject.track_id: review
            for review in session.scalars(reviews_of(probe.track_id))
            for subject in review.subjects
        }
        report.candidates[probe.track_id] = [
            Candidate(probe, match, rank, reviews.get(match.track_id))
            for rank, match in enumerate(probe.matches, 1)
        ]
    return report


async def add_excerpts(report: Report, cutter: Cutter, key: Key) -> None:
    """Those with a verdict come first, and then the likeliest, until the file is as large as it may be."""
    notable = [each for candidates in report.candidates.values() for each in candidates if each.notable]
    notable.sort(key=lambda each: (each.review is None, -each.match.probability))
    for candidate in notable[:MOST_EXCERPTS]:
        try:
            candidate.cut = await cutter.cut(key, candidate.probe, candidate.match)
        except Problem as problem:
            candidate.no_excerpt = problem.detail
