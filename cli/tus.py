"""Sending a large file by tus 1.0, so that it resumes after a dropped connection or in a later run."""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from cli.client import PASSING, Client, Json, ServiceError, path, patiently
from cli.errors import CommandError

CHUNK_BYTES = 2**24
_TUS = {"Tus-Resumable": "1.0.0"}


def send_resumably(
    client: Client, video: Path, fields: Mapping[str, str], edition: str, progress: Callable[[float], None]
) -> Json:
    """Upload a file and give its clip.

    Args:
        edition: Differs whenever the file's bytes do. A run resumes only an upload of the same edition.
        progress: Told the share that the service has.
    """
    size = video.stat().st_size
    url = _find_or_create(client, size, fields, edition)
    offset = 0
    with video.open("rb") as file:
        while offset < size:
            # A conflict means that the service was still saving what came before the drop.
            offset = patiently(partial(_advance, client, url, file, offset), (*PASSING, HTTPStatus.CONFLICT))
            progress(offset / size)
    return client.get(path("clips", client.get(url)["clip_id"]))


def _find_or_create(client: Client, size: int, fields: Mapping[str, str], edition: str) -> str:
    """The upload's address. It is noted even after the end, so a second run sends nothing twice."""
    identity = repr([client.url, sorted(fields.items()), size, edition])
    note = user_cache_path("crossview") / "uploads" / hashlib.sha256(identity.encode()).hexdigest()
    with suppress(FileNotFoundError):
        try:
            client.request("HEAD", url := note.read_text(), headers=_TUS)
            return url
        except ServiceError as error:
            if error.status in PASSING:
                raise
    metadata = ",".join(f"{name} {b64encode(value.encode()).decode()}" for name, value in fields.items())
    headers = _TUS | {"Upload-Length": str(size), "Upload-Metadata": metadata}
    url = client.request("POST", "/uploads", headers=headers).headers["location"]
    with suppress(OSError):  # with no cache folder, only resuming in a later run is lost
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(url)
    return url


def _advance(client: Client, url: str, file: BinaryIO, offset: int) -> int:
    """The next offset: where the service has got to already, or else after one more chunk."""
    held = int(client.attempt("HEAD", url, headers=_TUS).headers["upload-offset"])
    if held != offset:
        return held
    file.seek(offset)
    if not (chunk := file.read(CHUNK_BYTES)):
        raise CommandError(f"{file.name} shrank while it was being uploaded.")
    headers = _TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
    return int(client.attempt("PATCH", url, headers=headers, content=chunk).headers["upload-offset"])
