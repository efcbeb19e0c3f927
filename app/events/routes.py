from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, FastAPI, Header, Query, Request
from sse_starlette import EventSourceResponse, ServerSentEvent

from app.events.log import EventType
from app.events.reading import Batch, read_after, starting_point, wanted_by
from app.events.stream import Streams
from app.keys.access import Reader, authenticate, check_scene
from app.schemas import SceneName
from app.service import ServiceDep

_BATCH = 100
_STALLED_S = 30  # a client that reads nothing for so long is dropped, and can resume
_STREAM = {
    "description": "Each message has an `id`, the type as `event`, and a `CloudEvent` as `data`.",
    "content": {"text/event-stream": {"schema": {"type": "string"}}},
}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.streams = Streams(app.state.service.db)
    yield


router = APIRouter(tags=["events"], lifespan=_lifespan)


@router.get("/events", response_class=EventSourceResponse, responses={200: _STREAM})
def stream_events(
    key: Reader,
    service: ServiceDep,
    request: Request,
    last_event_id: Annotated[
        int | None, Header(alias="Last-Event-ID", ge=0, description="Resume after this event. 0 replays all.")
    ] = None,
    after: Annotated[
        int | None, Query(ge=0, description="For a client that cannot set `Last-Event-ID`, which wins.")
    ] = None,
    scenes: Annotated[tuple[SceneName, ...], Query(alias="scene", max_length=100)] = (),
    types: Annotated[tuple[EventType, ...], Query(alias="type", max_length=100)] = (),
) -> EventSourceResponse:
    """Server-sent events of the key's scenes, from now on unless resumed. It ends when the key does."""
    for scene in scenes:
        check_scene(key, scene)
    resumed_at = after if last_event_id is None else last_event_id
    with service.db.read() as session:
        first_id = starting_point(session, resumed_at)

    def read(last_id: int) -> Batch | None:
        with service.db.read() as session:
            batch = read_after(session, last_id, wanted_by(key, scenes, types), _BATCH)
        # Asked second, so that the key is known to have outlived every event of the batch.
        return batch if authenticate(service.db, request) else None

    async def messages() -> AsyncIterator[ServerSentEvent]:
        if first_id != resumed_at:  # a client that is cut off before its first event resumes from here
            yield ServerSentEvent(id=str(first_id))
        async for message in request.app.state.streams.follow(first_id, read):
            yield message

    return EventSourceResponse(messages(), sep="\n", send_timeout=_STALLED_S)
