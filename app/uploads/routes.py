from collections.abc import Callable, Coroutine
from email.utils import formatdate
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from app.gate import allow_body
from app.keys.access import Uploader
from app.problems import Problem, reply_to
from app.service import ServiceDep
from app.uploads import service as uploads
from app.uploads.erasure import discard_uploads
from app.uploads.schemas import UploadOut, read_metadata
from app.uploads.tables import Upload

VERSION = "1.0.0"
_BYTES = "application/offset+octet-stream"
_BODY = {"requestBody": {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}}
_METADATA = "`scene` and `camera`, and optionally `start`, `framing` and `filename`, as for `POST /clips`."


class TusRoute(APIRoute):
    """Every reply names the protocol's version, errors too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_marked(request: Request) -> Response:
            try:
                response = await handle(request)
            except Exception as error:
                response = reply_to(error)
            response.headers["Tus-Resumable"] = VERSION
            return response

        return handle_marked


async def _same_version(_: Uploader, tus_resumable: Annotated[str, Header(examples=[VERSION])] = "") -> None:
    if tus_resumable != VERSION:
        raise Problem(412, f"Send the header 'Tus-Resumable: {VERSION}'.", {"Tus-Version": VERSION})


router = APIRouter(tags=["uploads"], route_class=TusRoute)
_TUS = [Depends(_same_version)]


def _state(upload: Upload) -> dict[str, str]:
    return {
        "Upload-Offset": str(upload.offset),
        "Upload-Length": str(upload.length),
        "Upload-Expires": formatdate(upload.expires_at, usegmt=True),
    }


@router.options("/uploads", status_code=204)
async def describe_uploads(_: Uploader, service: ServiceDep, response: Response) -> None:
    """What of tus this service speaks."""
    response.headers["Tus-Version"] = VERSION
    response.headers["Tus-Extension"] = "creation,expiration,termination"
    response.headers["Tus-Max-Size"] = str(int(service.settings.max_upload_bytes))


@router.post("/uploads", status_code=201, dependencies=_TUS)
def create_upload(
    key: Uploader,
    service: ServiceDep,
    response: Response,
    upload_length: Annotated[int, Header(ge=1)],
    upload_metadata: Annotated[str, Header(description=_METADATA, examples=["scene eWFyZA==,camera YQ=="])],
) -> UploadOut:
    """Begin a resumable upload (tus 1.0), which becomes a clip when its last byte arrives."""
    upload = uploads.create_upload(service, key, *read_metadata(upload_metadata), upload_length)
    response.headers.update(_state(upload) | {"Location": f"/uploads/{upload.id}"})
    return UploadOut.model_validate(upload)


@router.head("/uploads/{upload_id}", status_code=204, dependencies=_TUS)
def get_upload_offset(upload_id: str, key: Uploader, service: ServiceDep, response: Response) -> None:
    """Where to resume, in `Upload-Offset`."""
    response.headers.update(_state(uploads.read_upload(service, key, upload_id)))


@router.get("/uploads/{upload_id}")
def get_upload(upload_id: str, key: Uploader, service: ServiceDep) -> UploadOut:
    """An upload, with its clip once it is complete. Only the key that began it can see or touch it."""
    return UploadOut.model_validate(uploads.read_upload(service, key, upload_id))


# Clients that cannot send PATCH, such as Java's, send POST with X-HTTP-Method-Override.
@router.post("/uploads/{upload_id}", status_code=204, dependencies=_TUS, include_in_schema=False)
@router.patch("/uploads/{upload_id}", status_code=204, dependencies=_TUS, openapi_extra=_BODY)
async def append_to_upload(
    upload_id: str,
    upload_offset: Annotated[int, Header(ge=0)],
    key: Uploader,
    service: ServiceDep,
    request: Request,
    response: Response,
) -> None:
    """Add bytes at `Upload-Offset`. The last are acknowledged only once the clip is stored and queued."""
    upload = await run_in_threadpool(uploads.read_upload, service, key, upload_id)
    if request.headers.get("content-type") != _BYTES:
        raise Problem(415, f"Send the bytes as {_BYTES}.")
    uploads.check_turn(upload, upload_offset)
    allow_body(request, upload.length - upload.offset)
    response.headers.update(_state(await uploads.append(service, key, upload, request.stream())))


@router.delete("/uploads/{upload_id}", status_code=204, dependencies=_TUS)
def delete_upload(upload_id: str, key: Uploader, service: ServiceDep) -> None:
    """Give up an upload and erase its bytes. A clip that it has become is kept."""
    with service.db.write() as session:
        discard_uploads(session, Upload.id == uploads.get_upload(session, key, upload_id).id)
