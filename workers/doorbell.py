"""Starting a job within a moment, without the cost of DBOS polling every queue that often."""

import threading
import time

import sqlalchemy as sa
from dbos import DBOS

from app.jobs import Queue
from app.tables import Bell
from workers.worker import Worker

_TICK_S = 0.05  # each look costs about 0.4 ms, which every worker takes from analysis
_RELEASE_S, _RELEASE_TICK_S = 0.2, 0.01  # DBOS frees a job's place some time after the job returns


class Doorbell:
    """Wakes a queue when a job is added to it, and when this worker has room for its next."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._ended = dict.fromkeys(Queue, 0.0)
        self._look_now = threading.Event()

    def job_began(self, queue: Queue) -> None:
        self._ended[queue] = 0.0

    def job_ended(self, queue: Queue) -> None:
        self._ended[queue] = time.monotonic()
        self._look_now.set()

    def listen(self) -> None:
        engine = self._worker.db.engine
        query = str(sa.select(Bell.queue, Bell.rings))
        heard: set[tuple[str, int]] = set()
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            while not self._worker.stopping.is_set():
                self._look_now.clear()
                bells = {(name, rings) for name, rings in connection.exec_driver_sql(query)}
                freed = {
                    queue.value for queue, at in self._ended.items() if time.monotonic() < at + _RELEASE_S
                }
                for name in freed.union(name for name, _ in bells - heard):
                    DBOS.wake_queue(name)
                heard = bells
                self._look_now.wait(_RELEASE_TICK_S if freed else _TICK_S)
