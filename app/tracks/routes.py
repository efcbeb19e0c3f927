from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response
from pydantic import FiniteFloat

from app.arrays import with_arrays
from app.audit.service import record_view
from app.keys.access import Reader
from app.paging import Page, Paging
from app.scenes.service import in_scenes
from app.service import ServiceDep
from app.tables import Clip, TrackRow
from app.tracks import service as tracks
from app.tracks.schemas import TrackOut, TrackSummary
from crossview.skeleton import JOINT_NAMES

router = APIRouter(tags=["tracks"])
_DECIMALS = {"times_s": 4, "boxes": 1, "keypoints": 1, "pose": 3, "confidence": 3, "heading": 3}


@router.get("/tracks")
def list_tracks(
    key: Reader, service: ServiceDep, paging: Paging, scene: str | None = None, clip_id: str | None = None
) -> Page[TrackSummary]:
    with service.db.read() as session:
        query = sa.select(TrackRow).join(Clip).where(Clip.camera_id.is_not(None))
        query = query.where(in_scenes(session, key, scene, Clip.scene_id))
        if clip_id is not None:
            query = query.where(Clip.id == clip_id)
        rows, next_page = paging.fetch(session, query, TrackRow.id)
    return Page(items=[TrackSummary.model_validate(row) for row in rows], next=next_page)


@router.get("/tracks/{track_id}", response_model=TrackOut)
def get_track(
    track_id: str,
    key: Reader,
    service: ServiceDep,
    from_s: Annotated[FiniteFloat, Query(description="Leave out earlier moments.")] = 0,
    to_s: Annotated[FiniteFloat | None, Query(description="Leave out later moments.")] = None,
) -> Response:
    """A track's boxes, joints and pose over time."""
    with service.db.read() as session:
        row = tracks.get_track(session, key, track_id)
        track, clip = service.cache.track(session, row.id), row.clip
    record_view(service.db, key, "track.viewed", clip.scene.name, row.id)
    wanted = (track.times_s >= from_s) & (track.times_s <= (track.end_s if to_s is None else to_s))
    reply = TrackOut(
        **dict(TrackSummary.model_validate(row)),
        scene=clip.scene.name,
        camera=clip.camera.name if clip.camera else None,
        version=track.version,
        joint_names=list(JOINT_NAMES),
    )
    return with_arrays(
        reply, **{name: getattr(track, name)[wanted].round(n) for name, n in _DECIMALS.items()}
    )
