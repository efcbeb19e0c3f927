"""Who is calling, and what they may do. A route states its scope as the type of a parameter."""

from collections.abc import Awaitable, Callable
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer
from sqlalchemy.orm import InstrumentedAttribute

from app.database import Database
from app.keys.service import key_of_cookie, key_of_secret
from app.keys.tables import Key, Scope
from app.problems import Problem
from app.tables import Scene

COOKIE = "crossview_session"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

_bearer = HTTPBearer(auto_error=False, description="A key from `crossview keys create`.")


def unauthorised() -> Problem:
    detail = "Send a valid key as 'Authorization: Bearer KEY'. This one is missing, revoked or expired."
    return Problem(401, detail, {"WWW-Authenticate": "Bearer"})


def authenticate(db: Database, request: Request) -> Key | None:
    """The active key behind a request's header or, without the header, behind its cookie."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        find = key_of_secret
    elif (secret := request.cookies.get(COOKIE, "")) and _from_our_own_page(request):
        find = key_of_cookie
    else:
        return None
    with db.read() as session:
        key = find(session, secret.strip())
    return key if key and key.active else None


def _from_our_own_page(request: Request) -> bool:
    """SameSite is not enough: a browser takes other ports and sibling domains for the same site."""
    if site := request.headers.get("sec-fetch-site"):
        following_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        return site in ("same-origin", "none") or following_link
    if origin := request.headers.get("origin"):  # over plain HTTP, browsers send only this
        return origin.partition("://")[2] == request.headers.get("host")
    return request.method in SAFE_METHODS


def has_scope(key: Key, *scopes: Scope) -> bool:
    return not {"admin", *scopes}.isdisjoint(key.scopes)


def needs(*scopes: Scope) -> Callable[..., Awaitable[Key]]:
    """A dependency that gives the caller's key if it has any of these scopes."""

    async def check(request: Request, _: Annotated[object, Security(_bearer, scopes=scopes)]) -> Key:
        key: Key | None = request.state.key  # from `app.gate`
        if key is None:
            raise unauthorised()
        if not has_scope(key, *scopes):
            raise Problem(403, f"This needs a key with the scope {' or '.join(scopes)}.")
        return key

    return check


Uploader = Annotated[Key, Depends(needs("upload"))]
Identifier = Annotated[Key, Depends(needs("identify"))]
Reader = Annotated[Key, Depends(needs("read"))]
Reviewer = Annotated[Key, Depends(needs("review"))]
Admin = Annotated[Key, Depends(needs("admin"))]
Anyone = Annotated[Key, Depends(needs("upload", "identify", "read", "review"))]


async def _unlimited(key: Admin) -> Key:
    if key.scenes:
        raise Problem(403, "This needs an admin key that is not limited to some scenes.")
    return key


Operator = Annotated[Key, Depends(_unlimited)]


def check_scene(key: Key, scene_name: str) -> None:
    if key.scenes and scene_name not in key.scenes:
        raise Problem(403, "This key is limited to other scenes.")


def check_own(key: Key, owner_id: str) -> None:
    """A key may follow the work that it asked for. Anyone else's needs `read`."""
    if key.id != owner_id and not has_scope(key, "read"):
        raise Problem(403, "This needs a key with the scope read.")


def visible_to(key: Key, scene_id: InstrumentedAttribute[str]) -> sa.ColumnElement[bool]:
    """The condition that a column of scene ids names one of the key's scenes."""
    if not key.scenes:
        return sa.true()
    return scene_id.in_(sa.select(Scene.id).where(Scene.name.in_(key.scenes)).correlate(None))
