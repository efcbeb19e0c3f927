"""Taking an upload's bytes, and making its clip when the last arrive."""

import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.clips.intake import accept_clip, check_queue
from app.clips.schemas import ClipForm
from app.clips.spool import Received
from app.keys.access import check_scene
from app.keys.tables import Key
from app.problems import Problem
from app.service import Service
from app.tables import Clip, new_id
from app.uploads.erasure import discard_uploads, erase_parts, keep_alive
from app.uploads.tables import Upload, UploadPart

PART_BYTES = 2**25  # the most that a crash of this process can lose
_JOINING_S, _JOINING_BYTES_PER_S = 10, 30e6  # a lock that lapses early costs only work done twice


def create_upload(service: Service, key: Key, form: ClipForm, filename: str, length: int) -> Upload:
    """Refuses now whatever can be known before the bytes."""
    check_scene(key, form.scene)
    service.spool.check_room(length)
    fields = form.model_dump(mode="json")
    upload = Upload(
        id=new_id(), key_id=key.id, scene=form.scene, form=fields, filename=filename, length=length
    )
    with service.db.write() as session:
        check_queue(service, session)
        discard_uploads(session, Upload.expires_at < time.time())
        keep_alive(session, upload)
        session.add(upload)
    return upload


def get_upload(session: Session, key: Key, upload_id: str) -> Upload:
    """To any key but its owner, an upload does not exist."""
    upload = session.get(Upload, upload_id)
    if upload is None or upload.key_id != key.id or upload.expires_at < time.time():
        raise Problem(404, "There is no such upload.")
    return upload


def read_upload(service: Service, key: Key, upload_id: str) -> Upload:
    with service.db.read() as session:
        return get_upload(session, key, upload_id)


def check_turn(upload: Upload, offset: int) -> None:
    if offset != upload.offset:
        raise Problem(409, f"The upload is at offset {upload.offset}, not {offset}.")
    if upload.joining_until > time.time():
        raise Problem(423, "The upload's last bytes have come, and its clip is being made.")


async def append(service: Service, key: Key, upload: Upload, body: AsyncIterator[bytes]) -> Upload:
    """Add a request's body. If the connection drops, what came before the drop is kept."""
    while upload.offset < upload.length:
        with service.spool.new_file() as path:
            size = await _receive(service, body, path)
            if not size:
                break
            if upload.offset + size < upload.length:
                upload = await run_in_threadpool(_store_part, service, key, upload, path, size)
            else:
                upload = await _complete(service, key, upload, path)
    return upload


async def _receive(service: Service, body: AsyncIterator[bytes], path: Path) -> int:
    with path.open("wb") as file:
        with suppress(ClientDisconnect):
            async for chunk in body:
                service.spool.check_room(len(chunk))
                await run_in_threadpool(file.write, chunk)
                if file.tell() >= PART_BYTES:
                    break
        return file.tell()


def _store_part(service: Service, key: Key, seen: Upload, path: Path, size: int) -> Upload:
    folder = f"{seen.folder}/{new_id()}"
    part = UploadPart(upload_id=seen.id, offset=seen.offset, key=f"{folder}/bytes")
    service.storage.put(part.key, path)
    try:
        with service.db.write() as session:
            upload = get_upload(session, key, seen.id)
            check_turn(upload, seen.offset)
            session.add(part)
            upload.offset += size
            keep_alive(session, upload)
            return upload
    except Problem:
        service.storage.erase(folder)  # the upload's own folder may have been erased already
        raise


async def _complete(service: Service, key: Key, upload: Upload, tail: Path) -> Upload:
    """Join the parts and make the clip.

    The tail is never stored as a part. After a failure the client therefore sees bytes missing, and
    by sending them tries again. Trying twice is safe, because the same bytes give the same clip.
    """
    parts = await run_in_threadpool(_lock, service, key, upload)
    try:
        with service.spool.new_file() as whole:
            digest = await run_in_threadpool(_join, service, parts, tail, whole)
            received = Received(whole, upload.filename, upload.length, digest)
            clip = await accept_clip(service, key, ClipForm.model_validate(upload.form), received)
    except Exception as error:
        unusable = isinstance(error, Problem) and error.status_code == HTTPStatus.UNPROCESSABLE_ENTITY
        await run_in_threadpool(_give_up, service, upload.id, unusable)
        raise
    return await run_in_threadpool(_conclude, service, key, upload.id, clip.id)


def _lock(service: Service, key: Key, seen: Upload) -> list[UploadPart]:
    service.spool.check_room(seen.length)
    with service.db.write() as session:
        upload = get_upload(session, key, seen.id)
        check_turn(upload, seen.offset)
        upload.joining_until = time.time() + _JOINING_S + upload.length / _JOINING_BYTES_PER_S
        keep_alive(session, upload)
        return list(session.scalars(sa.select(UploadPart).filter_by(upload_id=seen.id).order_by("offset")))


def _join(service: Service, parts: list[UploadPart], tail: Path, whole: Path) -> str:
    digest = hashlib.sha256()
    with whole.open("wb") as target:

        def copy(source: Path | BinaryIO) -> None:
            with source.open("rb") if isinstance(source, Path) else source as file:
                while chunk := file.read(2**20):
                    digest.update(chunk)
                    target.write(chunk)

        try:
            for part in parts:
                with service.storage.open(part.key) as source:
                    copy(source)
        except FileNotFoundError:
            raise Problem(422, "Part of the upload is no longer in storage. Start it again.") from None
        copy(tail)
    return digest.hexdigest()


def _give_up(service: Service, upload_id: str, for_good: bool) -> None:
    with service.db.write() as session:
        if for_good:
            discard_uploads(session, Upload.id == upload_id)
        session.execute(sa.update(Upload).filter_by(id=upload_id).values(joining_until=0))


def _conclude(service: Service, key: Key, upload_id: str, clip_id: str) -> Upload:
    with service.db.write() as session:
        upload = get_upload(session, key, upload_id)
        if session.get(Clip, clip_id) is None:  # deleted in the instant since it was made
            discard_uploads(session, Upload.id == upload_id)
        else:
            upload.offset, upload.clip_id, upload.joining_until = upload.length, clip_id, 0
            session.execute(sa.delete(UploadPart).filter_by(upload_id=upload_id))
            erase_parts(session, upload)
        return upload
