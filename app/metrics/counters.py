"""Counters of the whole service. They live in the database, so workers need no port to be scraped on."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec

from sqlalchemy.orm import Session

from app.database import Database
from app.metrics.tables import Total

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Counter:
    name: str
    label: str
    meaning: str


EVENTS = Counter("events", "type", "Events logged.")
PROBES = Counter("probes", "outcome", "People asked about in identifications.")
VIDEO = Counter("analysed_video_seconds", "status", "Length of the clips and probes whose analysis ended.")
JOBS = Counter("jobs", "kind", "Jobs that workers ran. A retry counts again.")
JOB_ERRORS = Counter("job_errors", "kind", "Jobs that ended in an exception, as during an outage.")
JOB_TIME = Counter("job_seconds", "kind", "Time that workers spent in jobs.")
COUNTERS = (EVENTS, PROBES, VIDEO, JOBS, JOB_ERRORS, JOB_TIME)


def count(session: Session, counter: Counter, label: str, amount: float = 1) -> None:
    """Add to a counter in a write transaction."""
    if total := session.get(Total, (counter.name, label)):
        total.value += amount
    else:
        session.add(Total(name=counter.name, label=label, value=amount))


class JobMeter:
    """Counts a worker's jobs in memory, so that measuring costs a job no write."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._unsaved: dict[tuple[Counter, str], float] = defaultdict(float)

    def measured(self, kind: str, job: Callable[Arguments, None]) -> Callable[Arguments, None]:
        # A series must exist at zero, or Prometheus misses its first rise.
        self._add({(counter, kind): 0 for counter in (JOBS, JOB_ERRORS, JOB_TIME)})

        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            began = time.monotonic()
            try:
                job(*args, **kwargs)
            except Exception:
                self._add({(JOB_ERRORS, kind): 1})
                raise
            finally:
                self._add({(JOBS, kind): 1, (JOB_TIME, kind): time.monotonic() - began})

        return run

    def save(self) -> None:
        with self._lock:
            amounts, self._unsaved = self._unsaved, defaultdict(float)
        if not amounts:
            return
        try:
            with self._db.write() as session:
                for (counter, kind), amount in amounts.items():
                    count(session, counter, kind, amount)
        except Exception:
            self._add(amounts)
            raise

    def _add(self, amounts: dict[tuple[Counter, str], float]) -> None:
        with self._lock:
            for series, amount in amounts.items():
                self._unsaved[series] += amount
