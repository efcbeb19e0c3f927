from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from app.keys.access import Uploader, needs
from app.keys.tables import Key
from app.scenes.service import get_scene
from app.service import ServiceDep
from app.sync import service as syncs
from app.sync.schemas import SyncOptions, SyncOut

router = APIRouter(tags=["scenes"])

_BODY = {"schema": SyncOptions.model_json_schema()}


async def _options(request: Request) -> SyncOptions:
    """Other calls take forms or JSON, and a shell user reaches for the query: all three will do here."""
    try:
        if "json" in request.headers.get("content-type", "") and (body := await request.body()):
            given = SyncOptions.model_validate_json(body).model_dump(exclude_unset=True)
        else:
            async with request.form(max_files=0) as form:
                given = dict(form)
        return SyncOptions.model_validate(dict(request.query_params) | given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@router.post(
    "/scenes/{scene}/sync",
    status_code=202,
    openapi_extra={"requestBody": {"content": {"application/json": _BODY}}},
)
def sync_scene(
    scene: str,
    key: Uploader,
    options: Annotated[SyncOptions, Depends(_options)],
    service: ServiceDep,
    response: Response,
) -> SyncOut:
    """Find and apply the cameras' offsets, once the clips uploaded so far are analysed. Poll `Location`.

    The options may be JSON, a form or in the query.
    """
    response.headers["Location"] = f"/scenes/{quote(scene, safe='')}/sync"
    with service.db.write() as session:
        sync = syncs.request_sync(session, key, get_scene(session, key, scene), options)
        return syncs.describe_sync(session, sync)


@router.get("/scenes/{scene}/sync")
def get_sync(
    scene: str, key: Annotated[Key, Depends(needs("read", "upload"))], service: ServiceDep
) -> SyncOut:
    """The latest sync, with each camera's clock as it now stands."""
    with service.db.read() as session:
        return syncs.describe_sync(session, syncs.get_sync(session, get_scene(session, key, scene)))
