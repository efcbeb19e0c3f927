"""What every request passes first: an id for the logs, its key, and the limits on rate and size."""

import logging
import math
import re
import secrets
import time

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.keys.access import SAFE_METHODS, authenticate, unauthorised
from app.logs import request_id
from app.problems import Problem, reply_to
from app.service import Service

SMALL_BODY_BYTES = 2**20
_BURST_S = 10
log = logging.getLogger("app.requests")


def allow_body(request: Request, size_bytes: int) -> None:
    """Lift the limit on a request's body. Only for a route that streams it, after checking the scope."""
    request.state.body_limit = size_bytes


class RateLimit:
    """A leaky bucket for each key, which holds `_BURST_S` seconds' worth of requests."""

    def __init__(self, per_s: float) -> None:
        self._per_s = per_s
        self._empty_at: dict[str, float] = {}

    def admit(self, key_id: str) -> None:
        now = time.monotonic()
        empty_at = max(self._empty_at.get(key_id, now), now)
        if (wait_s := empty_at - now - _BURST_S) > 0:
            detail = f"This key is over the limit of {self._per_s:g} requests a second."
            raise Problem(429, detail, {"Retry-After": str(math.ceil(wait_s))})
        self._empty_at[key_id] = empty_at + 1 / self._per_s


class Gate:
    """Middleware, because FastAPI reads a declared body before it runs any dependency."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._db = app, service.db
        self._rate = RateLimit(service.settings.max_requests_per_s)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, began, status = Request(scope), time.perf_counter(), None
        offered = request.headers.get("x-request-id", "")
        own_id = offered if re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII) else secrets.token_hex(8)
        request_id.set(own_id)
        request.state.key = None

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update({"X-Request-ID": own_id, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("Cache-Control", "no-store")  # a browser's cache would outlive erasure
            await send(message)

        try:
            await self._admit(request)
            await self._app(scope, _limited(request, receive), send_marked)
        except Exception as error:
            if status is not None:
                raise
            await reply_to(error)(scope, receive, send_marked)
        finally:
            key_id = request.state.key and request.state.key.id
            facts = {"method": request.method, "path": scope["path"], "status": status, "key_id": key_id}
            log.info("request", extra=facts | {"duration_s": round(time.perf_counter() - began, 4)})

    async def _admit(self, request: Request) -> None:
        request.state.key = key = await run_in_threadpool(authenticate, self._db, request)
        if key:
            self._rate.admit(key.id)
        elif request.method not in SAFE_METHODS:
            raise unauthorised()
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise Problem(400, "The address holds a NUL character.")


def _limited(request: Request, receive: Receive) -> Receive:
    allow_body(request, SMALL_BODY_BYTES)
    received = 0

    async def receive_limited() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > request.state.body_limit:
            raise Problem(413, f"The request is larger than {request.state.body_limit:,} bytes.")
        return message

    return receive_limited
