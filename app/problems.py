"""Every error reply, as an RFC 9457 problem."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from fastapi import HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException as StarletteException
from starlette.requests import ClientDisconnect

from app.faults import StorageError, is_out_of_space

MEDIA_TYPE = "application/problem+json"
DISK_FULL = "The server's disk is full. Nothing was stored."
log = logging.getLogger(__name__)


class Problem(HTTPException):
    """Raise this anywhere in a request. `detail` is a sentence that names the cause."""

    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, detail, dict(headers or {}))


class ProblemDetails(BaseModel):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["There is no such clip."])


def reply_to(error: Exception) -> JSONResponse:
    problem = _explain(error)
    if problem.status_code == 500:
        log.error("the request failed", exc_info=error)
    title = HTTPStatus(problem.status_code).phrase
    body = ProblemDetails(title=title, status=problem.status_code, detail=problem.detail)
    return JSONResponse(body.model_dump(), problem.status_code, problem.headers, MEDIA_TYPE)


def _explain(error: Exception) -> StarletteException:
    match error:
        case StarletteException():
            return error
        case RequestValidationError():
            return Problem(422, " ".join(map(_describe, error.errors()[:10])))
        case ClientDisconnect():
            return Problem(400, "The connection closed before the request was complete.")
        case _ if is_disk_full(error):
            return Problem(507, DISK_FULL)
        case StorageError():
            log.warning("storage failed: %s", error)
            return Problem(503, "The video storage cannot be reached.", {"Retry-After": "5"})
        case _ if is_outage(error):
            log.warning("the database failed: %s", error)
            return Problem(503, "The database cannot be reached.", {"Retry-After": "5"})
    return Problem(500, "An unexpected error. The server's log has it under this reply's X-Request-ID.")


def _describe(fault: Mapping[str, Any]) -> str:
    field = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "path"))
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    sentence = f"{field}: {message}." if field else f"{message}."
    return sentence.encode(errors="replace").decode()  # JSON can name a field with half a character


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sa.exc.OperationalError):
        names = getattr(error.orig, "sqlite_errorname", None), getattr(error.orig, "sqlstate", None)
        return "SQLITE_FULL" in names or "53100" in names
    return is_out_of_space(error)


def is_outage(error: BaseException) -> bool:
    """Whether the fault is the database's, the storage's or the disk's, so that waiting may cure it."""
    lost = isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated
    away = isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError | StorageError)
    return lost or away or is_disk_full(error)
