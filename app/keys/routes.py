import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from app.keys.access import COOKIE, Anyone, Operator
from app.keys.schemas import KeyOut, KeyRequest, NewKey
from app.keys.service import SESSION_S, close_session, create_key, open_session, revoke_key
from app.keys.tables import Key
from app.paging import Page, Paging
from app.problems import Problem
from app.service import ServiceDep

router = APIRouter(tags=["keys"])


@router.post("/keys", status_code=201)
def add_key(body: KeyRequest, caller: Operator, service: ServiceDep) -> NewKey:
    """Make a key. Its secret is in this reply and nowhere else."""
    with service.db.write() as session:
        key, secret = create_key(session, body, caller)
    return NewKey(key=secret, **dict(KeyOut.model_validate(key)))


@router.get("/keys")
def list_keys(_: Operator, service: ServiceDep, paging: Paging) -> Page[KeyOut]:
    with service.db.read() as session:
        keys, next_page = paging.fetch(session, sa.select(Key), Key.id)
    return Page(items=[KeyOut.model_validate(key) for key in keys], next=next_page)


@router.delete("/keys/{key_id}", status_code=204)
def delete_key(key_id: str, caller: Operator, service: ServiceDep) -> None:
    """Revoke a key, and with it its sessions."""
    with service.db.write() as session:
        if (key := session.get(Key, key_id)) is None:
            raise Problem(404, "There is no such key.")
        revoke_key(session, key, caller)


@router.post("/session")
def sign_in(key: Anyone, service: ServiceDep, request: Request, response: Response) -> KeyOut:
    """Trade a key for a cookie, which a browser also sends for `<video>` and `EventSource`."""
    if "authorization" not in request.headers:  # or a cookie could renew itself for ever
        raise Problem(403, "Signing in needs the key itself.")
    with service.db.write() as session:
        cookie = open_session(session, key)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, cookie, SESSION_S, httponly=True, samesite="strict", secure=secure)
    return KeyOut.model_validate(key)


@router.get("/session")
def get_session(key: Anyone) -> KeyOut:
    """The caller's own key."""
    return KeyOut.model_validate(key)


@router.delete("/session", status_code=204)
def sign_out(_: Anyone, service: ServiceDep, request: Request, response: Response) -> None:
    with service.db.write() as session:
        close_session(session, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)
