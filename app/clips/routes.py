from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.audit.service import record
from app.clips import service as clips
from app.clips.analysis import analyse_again
from app.clips.erasure import erase_clip
from app.clips.form import documented, read_form
from app.clips.intake import accept_clip
from app.clips.schemas import ClipChange, ClipForm, ClipOut
from app.clips.video import serve_preview
from app.keys.access import Admin, Reader, Uploader, check_own, has_scope, needs
from app.keys.tables import Key
from app.paging import Page, Paging
from app.problems import Problem
from app.scenes.service import in_scenes
from app.scenes.timeline import correct_start
from app.service import ServiceDep
from app.tables import Camera, Clip, Status
from app.waiting import point_to

router = APIRouter(tags=["clips"])

PartBytes = Annotated[
    int | None,
    Query(ge=1, description="The most to send for a `Range`, so that a paused player holds no connection."),
]
_VIDEO = {"content": {"video/mp4": {"schema": {"type": "string", "format": "binary"}}}}


@router.post(
    "/clips",
    status_code=202,
    responses={200: {"model": ClipOut, "description": "These bytes were analysed before."}},
    openapi_extra=documented(ClipForm, needs_file=True),
)
async def upload_clip(key: Uploader, service: ServiceDep, request: Request, response: Response) -> ClipOut:
    """Store a video and queue its analysis. The same bytes, scene and camera give the same clip."""
    async with read_form(request, service, ClipForm) as (form, received):
        if received is None:
            raise Problem(422, "file: Field required.")
        clip = await accept_clip(service, key, form, received)
    point_to(response, f"/clips/{clip.id}", clip.status)
    return clip


@router.get("/clips")
def list_clips(
    key: Reader,
    service: ServiceDep,
    paging: Paging,
    scene: str | None = None,
    camera: str | None = None,
    status: Status | None = None,
) -> Page[ClipOut]:
    with service.db.read() as session:
        query = sa.select(Clip).join(Camera).where(in_scenes(session, key, scene, Clip.scene_id))
        if camera is not None:
            query = query.where(Camera.name == camera)
        if status:
            query = query.where(Clip.status == status)
        rows, next_page = paging.fetch(session, query, Clip.id)
        return Page(items=clips.describe_clips(session, rows), next=next_page)


@router.get("/clips/{clip_id}")
def get_clip(
    clip_id: str, key: Annotated[Key, Depends(needs("read", "upload"))], service: ServiceDep
) -> ClipOut:
    """A clip, with its tracks once it is ready. The scope `upload` reads only the key's own clips."""
    with service.db.read() as session:
        clip = clips.get_clip(session, key, clip_id)
        check_own(key, clip.key_id)
        return clips.describe_clip(session, clip)


@router.patch("/clips/{clip_id}")
def change_clip(clip_id: str, change: ClipChange, key: Uploader, service: ServiceDep) -> ClipOut:
    """Correct a clip's start, and so its later chapters', with no new analysis.

    `hold` needs the scope `admin`.
    """
    if change.hold is not None and not has_scope(key, "admin"):
        raise Problem(403, "Setting hold needs a key with the scope admin.")
    with service.db.write() as session:
        clip = clips.get_clip(session, key, clip_id)
        check_own(key, clip.key_id)
        if change.start:
            correct_start(session, clip, change.start.timestamp())
        if change.hold is not None:
            clip.hold = change.hold
        changes = change.model_dump(mode="json", exclude_none=True)
        record(session, key, "clip.changed", clip.scene.name, clip.id, **changes)
        return clips.describe_clip(session, clip)


@router.post("/clips/{clip_id}/retry", status_code=202)
def retry_clip(clip_id: str, key: Uploader, service: ServiceDep, response: Response) -> ClipOut:
    """Try again with a clip whose analysis or preview failed."""
    with service.db.write() as session:
        clip = clips.get_clip(session, key, clip_id)
        check_own(key, clip.key_id)
        if clip.camera is None or "failed" not in (clip.status, clip.preview):
            raise Problem(409, "Only a scene's failed clip can be retried.")
        if clip.preview == "failed":
            clip.preview = clip.preview_error = None
        if clip.status == "failed":
            analyse_again(session, clip)
        record(session, key, "clip.retried", clip.scene.name, clip.id)
        response.headers["Location"] = f"/clips/{clip.id}"
        return clips.describe_clip(session, clip)


@router.delete("/clips/{clip_id}", status_code=204)
def delete_clip(clip_id: str, key: Admin, service: ServiceDep) -> None:
    """Erase a clip: from every answer at once, and from storage within seconds."""
    with service.db.write() as session:
        erase_clip(session, clips.get_clip(session, key, clip_id), key)


@router.get(
    "/clips/{clip_id}/video",
    response_class=StreamingResponse,
    responses={200: _VIDEO, 206: _VIDEO | {"description": "The part that `Range` asked for."}},
)
async def get_video(
    clip_id: str, key: Reader, service: ServiceDep, request: Request, part_bytes: PartBytes = None
) -> StreamingResponse:
    """The clip or probe as H.264, on the time axis of its tracks. The first call waits for it to be made."""
    return await serve_preview(request, service, key, clip_id, part_bytes)
