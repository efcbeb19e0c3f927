"""Runs each query's ranking once in this process, whether or not a request still waits for it."""

import asyncio
import time
from contextlib import suppress

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from app.identify.settling import answerable, settle
from app.identify.tables import Identification
from app.service import Service
from app.waiting import wait_for


class Answerer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._running: dict[str, asyncio.Task[None]] = {}
        self._turns = asyncio.Semaphore(4)  # ranking is bound by the CPU, and other requests need threads

    async def wait(self, request: Request, identification_id: str, patience_s: float) -> None:
        """Return when a query is answered or deleted, or when the patience ends."""
        deadline = time.monotonic() + patience_s

        def analysed() -> bool:
            with self._service.db.read() as session:
                row = session.get(Identification, identification_id)
            return row is None or row.clip.camera is not None or row.clip.status in ("ready", "failed")

        if await wait_for(request, analysed, patience_s):
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    asyncio.shield(self._start(identification_id)), deadline - time.monotonic()
                )

    async def catch_up(self) -> None:
        """Answer the queries that nobody waits for any more, or whose process has died."""

        def overdue() -> list[str]:
            with self._service.db.read() as session:
                return list(session.scalars(answerable().order_by(Identification.id).limit(100)))

        await asyncio.gather(*map(self._start, await run_in_threadpool(overdue)))

    def _start(self, identification_id: str) -> asyncio.Task[None]:
        if identification_id not in self._running:
            self._running[identification_id] = asyncio.create_task(self._settle(identification_id))
        return self._running[identification_id]

    async def _settle(self, identification_id: str) -> None:
        try:
            async with self._turns:
                await run_in_threadpool(settle, self._service, identification_id)
        finally:
            del self._running[identification_id]
