"""Following the log for as long as a request stays open."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

from sse_starlette import ServerSentEvent
from starlette.concurrency import run_in_threadpool

from app.database import Database
from app.events.reading import Batch, newest_id
from app.problems import is_outage

_POLL_S = 0.1
_RECHECK_S = 2  # how soon a quiet stream notices that its key has ended, or that an outage has


class Streams:
    """The open streams of one process. While nothing happens, they share one look at the log."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._newest_id, self._next_look = 0, 0.0

    async def follow(
        self, last_id: int, read: Callable[[int], Batch | None]
    ) -> AsyncIterator[ServerSentEvent]:
        """Whatever `read` finds after an id, over and over, until it gives None."""
        while True:
            try:
                if (batch := await run_in_threadpool(read, last_id)) is None:
                    return
                for event in batch.events:
                    yield ServerSentEvent(event.model_dump_json(), event=event.type, id=event.id)
                last_id = batch.last_id
                await self._wait_for_news(last_id)
            except Exception as error:
                if not is_outage(error):
                    raise
                # Stay open: a browser that reconnects and gets a 503 never tries again.
                await asyncio.sleep(_RECHECK_S)

    async def _wait_for_news(self, last_id: int) -> None:
        deadline = time.monotonic() + _RECHECK_S
        while self._newest_id <= last_id and time.monotonic() < deadline:
            if time.monotonic() < self._next_look:
                await asyncio.sleep(_POLL_S)
            else:
                self._next_look = time.monotonic() + _POLL_S
                self._newest_id = await run_in_threadpool(self._look)

    def _look(self) -> int:
        with self._db.read() as session:
            return newest_id(session)
