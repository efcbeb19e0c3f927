"""Starting a job within milliseconds, without the cost of DBOS polling every queue that often."""

import time

import sqlalchemy as sa
from dbos import DBOS

from app.jobs import Queue
from app.tables import Bell
from workers.worker import Worker

_TICK_S = 0.01
_RELEASE_S = 0.1  # DBOS frees a job's place some time after the job returns


class Doorbell:
    """Wakes a queue when a job is added to it, and when this worker has room for its next."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._ended = dict.fromkeys(Queue, 0.0)

    def job_began(self, queue: Queue) -> None:
        self._ended[queue] = 0.0

    def job_ended(self, queue: Queue) -> None:
        self._ended[queue] = time.monotonic()

    def listen(self) -> None:
        engine = self._worker.db.engine
        query = str(sa.select(Bell.queue, Bell.rings))
        heard: set[tuple[str, int]] = set()
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            while not self._worker.stopping.wait(_TICK_S):
                bells = {(name, rings) for name, rings in connection.exec_driver_sql(query)}
                freed = {
                    queue.value for queue, at in self._ended.items() if time.monotonic() < at + _RELEASE_S
                }
                for name in freed.union(name for name, _ in bells - heard):
                    DBOS.wake_queue(name)
                heard = bells
