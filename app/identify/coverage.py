"""What a query did and did not look at, so that "not found" is not mistaken for "not looked at"."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.identify.schemas import Coverage
from app.scenes.service import cameras_of
from app.tables import PENDING, Camera, Clip
from app.tracks.index import Span, clips_in

_HOUR_S = 3600
_ZONE_SPREAD_H = 26
_CLOCK_SLACK_S = 10


def coverage_of(
    session: Session, scene_id: str, version: str, spans: Sequence[Span | None], skipped: Collection[str]
) -> dict[str, Coverage]:
    """The state of each camera's footage of those times. One clip that was not searched sets it."""
    states: dict[str, set[Coverage]] = defaultdict(set)
    for span in spans:
        footage = sa.select(Camera.name, Clip.status, Clip.version).join_from(Camera, Clip).distinct()
        for camera, status, made_by in session.execute(footage.where(clips_in(scene_id, span))):
            pending = status in PENDING or made_by != version
            states[camera].add("pending" if pending else "failed" if status == "failed" else "searched")
    worst_first: tuple[Coverage, ...] = ("pending", "failed", "searched")
    return {
        camera.name: min(states[camera.name], key=worst_first.index, default="no_footage")
        for camera in cameras_of(session, scene_id)
        if camera.name not in skipped
    }


def explain_no_overlap(session: Session, scene_id: str, cameras: Collection[str], span: Span) -> list[str]:
    """Say that no footage overlaps a span, and which cameras' would if moved by whole hours."""
    notes = ["No other camera has footage of the probe's time. Check the clips' starts, or use align=search."]
    reach_s = _ZONE_SPREAD_H * _HOUR_S
    nearby = sa.select(Camera.name, Clip.placed_at, Clip.duration_s).join_from(Camera, Clip)
    nearby = nearby.where(
        clips_in(scene_id, (span[0] - reach_s, span[1] + reach_s)), Camera.name.in_(cameras)
    )
    gaps: dict[str, list[int]] = defaultdict(list)
    for camera, placed_at, duration_s in session.execute(nearby):
        apart_s = placed_at + duration_s / 2 - (span[0] + span[1]) / 2
        hours = round(apart_s / _HOUR_S)
        if hours and abs(apart_s - hours * _HOUR_S) <= (duration_s + span[1] - span[0]) / 2 + _CLOCK_SLACK_S:
            gaps[camera].append(hours)
    for camera in sorted(gaps):
        hours = min(gaps[camera], key=abs)
        notes.append(
            f"Camera '{camera}' has footage {abs(hours)} hour{'s' * (abs(hours) > 1)} "
            f"{'later' if hours > 0 else 'earlier'}. If a clock is in the wrong time zone, "
            f"add {-hours * _HOUR_S} to that camera's offset_s."
        )
    return notes
