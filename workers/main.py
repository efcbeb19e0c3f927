"""One worker process: loads the models, serves the queues, and drains when told to stop."""

import gc
import itertools
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, WorkflowSerializationFormat
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from app.database import APPLICATION
from app.jobs import Job, Queue
from app.logs import configure_logging
from app.problems import is_outage
from app.sandbox import when_orphaned
from app.settings import Settings
from app.tables import new_id
from workers.doorbell import Doorbell
from workers.heartbeat import Heart
from workers.housekeeping import upgrade_features
from workers.registry import JOBS, ROUTINES
from workers.studio import Studio
from workers.worker import Worker

_DRAIN_S = 25
_JOBS_AT_ONCE = {Queue.PROBES: 1, Queue.CLIPS: 1, Queue.PREVIEWS: 1, Queue.SCENES: 2, Queue.CHORES: 8}
_POLL_S = 1  # finds what rings no bell: a job that was delayed or taken over
log = logging.getLogger(__name__)


def run(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT. Raises DeviceError or ModelError if the models cannot be loaded."""
    configure_logging(settings.log_level)
    threadpool_limits(settings.threads)
    with _identity(settings.data_dir / "workers") as worker_id:
        worker = Worker(settings, worker_id)
        worker.db.migrate()
        device = worker.clips.call(None, Studio.warm)
        worker.probes.start()
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: worker.stopping.set())
        when_orphaned(worker.stopping.set)
        _serve(worker, device)


def _serve(worker: Worker, device: str) -> None:
    upgrade_features(worker)
    _launch(worker)
    gc.freeze()
    heart, drained = Heart(worker, device), threading.Event()
    beating = _repeat(heart.beat, heart.pause_s, drained)
    _repeat(heart.take_over, heart.pause_s, worker.stopping)
    for routine, pause_s in ROUTINES.items():
        _repeat(partial(routine, worker), pause_s, worker.stopping)
    log.info("worker ready", extra={"worker_id": worker.id, "device": device})

    worker.stopping.wait()
    DBOS.destroy(workflow_completion_timeout_sec=_DRAIN_S)
    drained.set()
    beating.join()
    with suppress(sa.exc.OperationalError):
        heart.stop()
    log.info("worker stopped", extra={"worker_id": worker.id})
    worker.close()
    # A job that outlasted the drain stays queued, and its thread must not keep the process alive.
    os._exit(0)


@contextmanager
def _identity(folder: Path) -> Iterator[str]:
    """An id that no running worker has. A restarted worker gets its old one, and resumes its jobs at once."""
    folder.mkdir(parents=True, exist_ok=True)
    for slot in itertools.count():
        lock = FileLock(folder / f"{slot}.lock", blocking=False)
        try:
            held = lock.acquire()
        except Timeout:
            continue
        with held:
            stored = folder / f"{slot}.id"
            if not stored.exists():
                stored.write_text(new_id())
            yield f"{socket.gethostname()}-{stored.read_text()}"
        return


def _launch(worker: Worker) -> None:
    doorbell = Doorbell(worker)
    for job, function in JOBS.items():
        _register(job, worker.meter.measured(job.name, partial(function, worker)), doorbell)
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": "1",  # never changes, or an upgrade would strand the queued jobs
            "executor_id": worker.id,
            # If the record of a finished job is lost, the job only runs again.
            "system_database_engine": worker.db.connect(durable=False),
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    for queue, at_once in _JOBS_AT_ONCE.items():
        DBOS.register_queue(
            queue.value,
            worker_concurrency=at_once,
            partition_concurrency=1 if queue is Queue.SCENES else None,
            polling_interval_sec=_POLL_S,
        )
    _repeat(doorbell.listen, 1, worker.stopping)


def _register(job: Job, function: Callable[..., None], doorbell: Doorbell) -> None:
    """Make a function a durable workflow of one step. It returns nothing, so DBOS stores no content."""

    @DBOS.step(
        name=f"{job.name}.step",
        retries_allowed=True,
        should_retry=is_outage,
        max_attempts=10**6,
        interval_seconds=0.5,
        max_interval_seconds=5,
    )
    def step(*ids: object) -> None:
        function(*ids)

    # A worker's death is never a job's doing, since sandboxes take the crashes: so there is no limit.
    @DBOS.workflow(
        name=job.name, max_recovery_attempts=None, serialization_type=WorkflowSerializationFormat.PORTABLE
    )
    def workflow(*ids: object) -> None:
        doorbell.job_began(job.queue)
        try:
            step(*ids)
        finally:
            doorbell.job_ended(job.queue)


def _repeat(routine: Callable[[], None], pause_s: float, until: threading.Event) -> threading.Thread:
    def loop() -> None:
        while not until.is_set():
            try:
                routine()
            except Exception as error:
                log.warning("a routine failed: %s", error, exc_info=not is_outage(error))
            until.wait(pause_s)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread
