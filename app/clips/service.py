from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.clips.schemas import ClipOut
from app.keys.access import check_scene
from app.keys.tables import Key
from app.problems import Problem
from app.tables import Clip, TrackRow


def get_clip(session: Session, key: Key, clip_id: str) -> Clip:
    if (clip := session.get(Clip, clip_id)) is None:
        raise Problem(404, "There is no such clip.")
    check_scene(key, clip.scene.name)
    return clip


def describe_clips(session: Session, clips: Sequence[Clip]) -> list[ClipOut]:
    tracks = defaultdict(list)
    if ready := [clip.id for clip in clips if clip.status == "ready"]:
        query = sa.select(TrackRow).where(TrackRow.clip_id.in_(ready)).order_by(TrackRow.start_s, TrackRow.id)
        for track in session.scalars(query):
            tracks[track.clip_id].append(track)
    return [_describe(clip, tracks[clip.id]) for clip in clips]


def describe_clip(session: Session, clip: Clip) -> ClipOut:
    return describe_clips(session, [clip])[0]


def _describe(clip: Clip, tracks: list[TrackRow]) -> ClipOut:
    retention_s = None if clip.hold else clip.scene.retention_s
    derived = {
        "scene": clip.scene.name,
        "camera": clip.camera.name if clip.camera else None,
        "tracks": tracks,
        "start": clip.start_at,
        "starts_at": clip.placed_at,
        "expires_at": retention_s and clip.created_at + retention_s,
    }
    stored = {name: getattr(clip, name) for name in ClipOut.model_fields if name not in derived}
    return ClipOut.model_validate(stored | derived)
