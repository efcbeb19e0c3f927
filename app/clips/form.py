"""Reading a form whose `file` may be many gigabytes: to disk as it comes, hashed on the way."""

import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_origin
from urllib.parse import parse_qs

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool

from app.clips.spool import Received, Spool
from app.gate import SMALL_BODY_BYTES, allow_body
from app.problems import Problem
from app.service import Service

Form = TypeVar("Form", bound=BaseModel)
Fields = dict[str, list[str]]

_MULTIPART, _URLENCODED = "multipart/form-data", "application/x-www-form-urlencoded"
_FIELDS_BYTES = 2**16


def documented(model: type[BaseModel], *, needs_file: bool) -> dict[str, Any]:
    """The OpenAPI body of a route that reads its own form."""
    schema = model.model_json_schema()
    file = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    schema["properties"]["file"] = file | {"title": "File", "description": "The video."}
    schema["required"] = schema.get("required", []) + ["file"] * needs_file
    return {"requestBody": {"required": True, "content": {_MULTIPART: {"schema": schema}}}}


@asynccontextmanager
async def read_form(
    request: Request, service: Service, model: type[Form]
) -> AsyncIterator[tuple[Form, Received | None]]:
    """A request's fields and its file, which is removed at the end unless it was moved to storage."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind.decode("latin-1") == _MULTIPART and b"boundary" in options:
        allow_body(request, service.settings.max_upload_bytes + SMALL_BODY_BYTES)
        service.spool.check_room(max(int(request.headers.get("content-length", 0)) - _FIELDS_BYTES, 0))
        with service.spool.new_file() as path:
            fields, received = await _read_multipart(request, options[b"boundary"], service.spool, path)
            yield _validate(model, fields), received
    elif kind.decode("latin-1") in (_URLENCODED, ""):
        yield _validate(model, parse_qs((await request.body()).decode(errors="replace"))), None
    else:
        raise Problem(415, f"Send a form: {_MULTIPART} with a boundary, or {_URLENCODED}.")


def _validate(model: type[Form], fields: Fields) -> Form:
    repeatable = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    values = {name: given if name in repeatable else given[-1] for name, given in fields.items()}
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


async def _read_multipart(
    request: Request, boundary: bytes, spool: Spool, path: Path
) -> tuple[Fields, Received | None]:
    with path.open("wb") as file:
        parts = _Parts(spool, file)
        try:
            parser = MultipartParser(boundary, parts.callbacks())
            async for chunk in request.stream():
                await run_in_threadpool(parser.write, chunk)
        except FormParserError as error:
            raise Problem(400, f"The multipart form is malformed: {error}.") from None
    if not parts.complete:
        raise Problem(400, "The multipart form is cut off before its last boundary.")
    if parts.filename is None:
        return parts.fields, None
    return parts.fields, Received(path, parts.filename, parts.size, parts.digest.hexdigest())


class _Parts:
    """Collects what the parser finds. Starlette's own collector neither hashes a file nor names it."""

    def __init__(self, spool: Spool, file: BinaryIO) -> None:
        self._spool, self._file = spool, file
        self.fields: Fields = defaultdict(list)
        self.filename: str | None = None
        self.size, self.digest, self.complete = 0, hashlib.sha256(), False
        self._name, self._text, self._text_bytes = "", bytearray(), 0

    def callbacks(self) -> Any:
        return {
            "on_header_field": self._collect,
            "on_header_value": self._collect,
            "on_header_end": self._end_header,
            "on_part_data": self._add_data,
            "on_part_end": self._end_part,
            "on_end": self._end,
        }

    def _collect(self, data: bytes, start: int, end: int) -> None:
        self._text_bytes += end - start
        if self._text_bytes > _FIELDS_BYTES:
            raise Problem(413, "The form's fields are too long. A video belongs in the field `file`.")
        self._text += data[start:end]

    def _end_header(self) -> None:
        header, self._text = bytes(self._text), bytearray()
        if header.lower().startswith(b"content-disposition"):
            options = parse_options_header(header)[1]
            self._name = options.get(b"name", b"").decode(errors="replace")
            if self._name == "file":
                if self.filename is not None:
                    raise Problem(422, "Send one file in a request.")
                self.filename = options.get(b"filename", b"").decode(errors="replace")

    def _add_data(self, data: bytes, start: int, end: int) -> None:
        if self._name != "file":
            self._collect(data, start, end)
            return
        self.size += end - start
        self._spool.check_size(self.size)
        self._spool.check_room(end - start)
        self._file.write(chunk := data[start:end])
        self.digest.update(chunk)

    def _end_part(self) -> None:
        if self._text:  # a browser sends a blank input as an empty field
            self.fields[self._name].append(self._text.decode(errors="replace"))
        self._name, self._text = "", bytearray()

    def _end(self) -> None:
        self.complete = True
