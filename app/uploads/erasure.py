"""An upload's bytes are marked for erasure from the start, so an abandoned one needs no sweeper."""

import time

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.tables import Erasure
from app.uploads.tables import Upload

IDLE_LIFE_S = 3 * 24 * 3600


def keep_alive(session: Session, upload: Upload) -> None:
    upload.expires_at = time.time() + IDLE_LIFE_S
    session.merge(Erasure(folder=upload.folder, due_at=upload.expires_at))


def erase_parts(session: Session, upload: Upload) -> None:
    session.merge(Erasure(folder=upload.folder, due_at=time.time()))


def discard_uploads(session: Session, which: sa.ColumnElement[bool]) -> None:
    for upload in session.scalars(sa.select(Upload).where(which)).all():
        erase_parts(session, upload)
        session.delete(upload)
