"""Waiting for something that a worker will write: inside a request, or by telling the client to poll."""

import asyncio
import time
from collections.abc import Callable

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from app.tables import PENDING, Status


async def wait_for(request: Request, done: Callable[[], bool], patience_s: float) -> bool:
    """Poll until `done`, the patience ends, or the client leaves. Quick work is noticed quickly."""
    began = time.monotonic()
    while not await run_in_threadpool(done):
        waited_s = time.monotonic() - began
        if waited_s >= patience_s or await request.is_disconnected():
            return False
        await asyncio.sleep(min(max(waited_s / 20, 0.015), 0.5))
    return True


def point_to(response: Response, address: str, status: Status) -> None:
    """Say where some work can be read, with a 202 for as long as it is pending."""
    response.status_code = 202 if status in PENDING else 200
    response.headers["Location"] = address
