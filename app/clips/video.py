"""Serving a clip as video that a browser plays, made by a worker when it is first asked for."""

import re

from fastapi import Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from app.audit.service import record_view
from app.clips.service import get_clip
from app.jobs import MAKE_PREVIEW, enqueue
from app.keys.tables import Key
from app.problems import Problem
from app.service import Service
from app.tables import PENDING, Clip
from app.waiting import wait_for

_PATIENCE_S = 600


async def await_preview(request: Request, service: Service, key: Key, clip_id: str) -> Clip:
    """The clip, once its `preview_key` is in storage."""

    def load() -> Clip:
        with service.db.read() as session:
            return get_clip(session, key, clip_id)

    def order() -> None:
        with service.db.write() as session:
            if (clip := get_clip(session, key, clip_id)).preview is None:
                clip.preview = "queued"
                enqueue(session, MAKE_PREVIEW, clip.id)

    clip = await run_in_threadpool(load)
    if clip.preview is None:
        await run_in_threadpool(order)
    if clip.preview != "ready":
        if not await wait_for(request, lambda: load().preview not in PENDING, _PATIENCE_S):
            raise Problem(503, "The preview is still being made.", {"Retry-After": "10"})
        clip = await run_in_threadpool(load)
    if clip.preview != "ready":
        raise Problem(409, f"No preview could be made: {clip.preview_error}")
    return clip


async def serve_preview(
    request: Request, service: Service, key: Key, clip_id: str, part_bytes: int | None
) -> StreamingResponse:
    clip = await await_preview(request, service, key, clip_id)
    await run_in_threadpool(record_view, service.db, key, "video.viewed", clip.scene.name, clip.id)
    try:
        size = await run_in_threadpool(service.storage.size, clip.preview_key)
    except FileNotFoundError:
        raise Problem(404, "The clip's video is no longer in storage.") from None
    wanted = byte_range(request.headers.get("range", ""), size)
    start, stop = wanted or (0, size)
    if wanted and part_bytes:
        stop = min(stop, start + part_bytes)
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(stop - start)}
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    body = service.storage.stream(clip.preview_key, start, stop)
    return StreamingResponse(body, 206 if wanted else 200, headers, "video/mp4")


def byte_range(header: str, size: int) -> tuple[int, int] | None:
    """The start and stop of a `Range` header. RFC 9110 lets a server ignore any but a single range."""
    found = re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", header.strip())
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    start = int(first) if first else max(size - int(last), 0)
    stop = min(int(last) + 1, size) if first and last else size
    if start >= stop:
        raise Problem(416, "The range lies outside the video.", {"Content-Range": f"bytes */{size}"})
    return start, stop
