"""Making, finding and revoking keys and sessions. Only hashes are stored."""

import hashlib
import secrets
import time

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.keys.schemas import KeyRequest
from app.keys.tables import BrowserSession, Key
from app.problems import Problem

SESSION_S = 12 * 3600


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(session: Session, request: KeyRequest, by: Key | None = None) -> tuple[Key, str]:
    """A new key and its secret. `by` is None on the command line."""
    secret = f"cv_{secrets.token_urlsafe(32)}"
    key = Key(
        name=request.name,
        digest=_digest(secret),
        scopes=sorted(set(request.scopes)),
        scenes=sorted(set(request.scenes)),
        expires_at=request.expires_at.timestamp() if request.expires_at else None,
    )
    if not key.active:
        raise Problem(422, "expires_at: must lie in the future.")
    session.add(key)
    session.flush()
    record(session, by, "key.created", None, key.id, name=key.name, scopes=key.scopes, scenes=key.scenes)
    return key, secret


def revoke_key(session: Session, key: Key, by: Key | None = None) -> None:
    if key.revoked_at is None:
        key.revoked_at = time.time()
        record(session, by, "key.revoked", None, key.id, name=key.name)


def key_of_secret(session: Session, secret: str) -> Key | None:
    return session.scalar(sa.select(Key).where(Key.digest == _digest(secret)))


def key_of_cookie(session: Session, secret: str) -> Key | None:
    current = (BrowserSession.digest == _digest(secret)) & (BrowserSession.expires_at > time.time())
    return session.scalar(sa.select(Key).join(BrowserSession).where(current))


def open_session(session: Session, key: Key) -> str:
    """The cookie of a new session."""
    session.execute(sa.delete(BrowserSession).where(BrowserSession.expires_at < time.time()))
    cookie = secrets.token_urlsafe(32)
    session.add(BrowserSession(digest=_digest(cookie), key_id=key.id, expires_at=time.time() + SESSION_S))
    return cookie


def close_session(session: Session, cookie: str) -> None:
    session.execute(sa.delete(BrowserSession).where(BrowserSession.digest == _digest(cookie)))
