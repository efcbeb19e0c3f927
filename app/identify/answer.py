"""Answering a query: the index names the candidates, and `crossview.matching` ranks them."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.identify.coverage import coverage_of, explain_no_overlap
from app.identify.probes import people_asked
from app.identify.schemas import Answer, IdentifyForm, MatchOut, ProbeOut
from app.schemas import utc
from app.tables import Clip, TrackRow
from app.tracks.cache import Candidates, FeatureCache
from app.tracks.index import Sighting, find_tracks, get_tracks
from crossview.matching import Match, rank

_CONTEXT_S = 10  # either side of a probe: holds the rest of a track that crosses a join between clips


def answer_query(session: Session, cache: FeatureCache, form: IdentifyForm, clip: Clip) -> Answer:
    """Rank a scene's tracks for each person that a query asks about. `clip` holds the probe."""
    people = people_asked(session, form, clip)
    tracks = [track for person in people for track in person]
    by_clock = form.align == "clock" and form.cues != ["appearance"]
    whole_clip = clip.placed_at, clip.placed_at + clip.duration_s
    spans = [track.span for track in tracks] or [whole_clip]
    cameras = {track.camera for track in tracks} or {form.camera or ""}
    # A person who was seen from two cameras is looked for in both, each from the other.
    skipped = cameras if len(cameras) == 1 else set()
    coverage = coverage_of(session, clip.scene_id, clip.version, spans if by_clock else [None], skipped)

    notes = [] if people else ["Nobody was found in the probe video."]
    if not clip.real_time:
        notes.append("The probe is slow motion or a time-lapse, so only its appearance can be trusted.")
    if by_clock and set(coverage.values()) == {"no_footage"}:
        notes += explain_no_overlap(session, clip.scene_id, list(coverage), spans[0])

    probes = []
    for person in people:
        nearby = _nearby(session, clip, person)
        if by_clock:
            cache.placed(session, nearby)  # one read for the candidates, the rivals and the probe
            candidates = cache.candidates(session, [each for each in nearby if each.camera not in skipped])
        else:
            candidates = cache.whole_scene(session, clip.scene, clip.version)
        probe = _rank(session, cache, form, person, candidates, _rivals(session, clip, person, nearby))
        if probe.reason and notes:
            probe.reason = " ".join(notes)
        probes.append(probe)
    return Answer(version=clip.version, coverage=coverage, notes=notes, probes=probes)


def _nearby(session: Session, clip: Clip, person: Sequence[Sighting]) -> list[Sighting]:
    spans = [(track.span[0] - _CONTEXT_S, track.span[1] + _CONTEXT_S) for track in person]
    found = (find_tracks(session, clip.scene_id, clip.version, span) for span in spans)
    return sorted(set().union(*found))


def _rivals(
    session: Session, clip: Clip, person: Sequence[Sighting], nearby: Sequence[Sighting]
) -> list[Sighting]:
    """The other people whom the probe's own camera saw."""
    if clip.camera:
        cameras = {track.camera for track in person}
        seen = [each for each in nearby if each.camera in cameras]
    else:  # The camera's stored tracks will not do: they may hold the probe's person.
        ids = session.scalars(sa.select(TrackRow.id).where(TrackRow.clip_id == clip.id)).all()
        seen = [each._replace(camera=person[0].camera) for each in get_tracks(session, ids)]
    own = {track.track_id for track in person}
    return [each for each in seen if each.track_id not in own]


def _rank(
    session: Session,
    cache: FeatureCache,
    form: IdentifyForm,
    person: Sequence[Sighting],
    candidates: Candidates,
    rivals: Sequence[Sighting],
) -> ProbeOut:
    ranking = rank(
        cache.placed(session, person),
        candidates.gallery,
        align=form.align or "clock",
        cues=form.cues,
        top_k=form.top_k,
        rivals=cache.placed(session, rivals),
    )
    matches = [_describe(match, candidates.sightings[match.index]) for match in ranking.matches]
    return ProbeOut(**person[0]._asdict(), outcome=ranking.outcome, reason=ranking.reason, matches=matches)


def _describe(match: Match, track: Sighting) -> MatchOut:
    placing = {"shift_s": round(match.start_s - track.placed_at, 6), "probe_starts_at": utc(match.start_s)}
    return MatchOut.model_validate(vars(match) | track._asdict() | placing)
