"""Showing that a worker is alive, and taking over the jobs of those that are not."""

import logging
import time

import sqlalchemy as sa
from dbos import DBOS

from app.database import database_time
from app.health.service import live_workers
from app.health.tables import Heartbeat
from workers.worker import Worker

_BEATS_PER_TIMEOUT = 8
log = logging.getLogger(__name__)


class Heart:
    def __init__(self, worker: Worker, device: str) -> None:
        self._worker, self._device = worker, device
        self._timeout_s = worker.settings.worker_timeout_s
        self.pause_s = self._timeout_s / _BEATS_PER_TIMEOUT
        self._last_beat = self._steady_since = time.monotonic()

    def beat(self) -> None:
        worker = self._worker
        with worker.db.write() as session:
            now = database_time(session)
            session.execute(sa.delete(Heartbeat).where(Heartbeat.expires_at < now))
            own = {"worker_id": worker.id, "device": self._device, "speed": worker.speed}
            session.merge(Heartbeat(expires_at=now + self._timeout_s, **own))
        (worker.settings.data_dir / "workers" / "alive").touch()  # for a container's health check
        # Whatever silenced this worker may have silenced the others, so they get a full timeout too.
        if time.monotonic() - self._last_beat > self._timeout_s / 2:
            self._steady_since = time.monotonic()
        self._last_beat = time.monotonic()

    def take_over(self) -> None:
        """Queue again the jobs that a silent worker had begun."""
        if self._last_beat - self._steady_since < self._timeout_s:
            return
        begun = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        with self._worker.db.read() as session:
            alive = {self._worker.id, *(heartbeat.worker_id for heartbeat in live_workers(session))}
        if time.monotonic() - self._last_beat > self._timeout_s / 2:
            return
        if dead := sorted({job.executor_id for job in begun if job.executor_id} - alive):
            log.warning("taking over from silent workers", extra={"workers": dead})
            DBOS.recover_workflows(dead)

    def stop(self) -> None:
        with self._worker.db.write() as session:
            session.execute(sa.delete(Heartbeat).where(Heartbeat.worker_id == self._worker.id))
