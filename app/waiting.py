"""Waiting, inside a request, for something that a worker will write."""

import asyncio
import time
from collections.abc import Callable

from fastapi import Request
from starlette.concurrency import run_in_threadpool


async def wait_for(request: Request, done: Callable[[], bool], patience_s: float) -> bool:
    """Poll until `done`, the patience ends, or the client leaves. Quick work is noticed quickly."""
    began = time.monotonic()
    while not await run_in_threadpool(done):
        waited_s = time.monotonic() - began
        if waited_s >= patience_s or await request.is_disconnected():
            return False
        await asyncio.sleep(min(max(waited_s / 20, 0.015), 0.5))
    return True
