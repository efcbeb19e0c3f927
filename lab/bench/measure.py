"""What the rows share: their inputs, their results, and driving a service."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import httpx
import psutil
from joblib import cpu_count

from lab.servers import Service, wait_until


@dataclass(frozen=True)
class Setup:
    cache: Path
    scene: Path
    pairs: Path
    wide: Path | None
    small: bool
    precise: bool

    @property
    def cores(self) -> int:
        return int(cpu_count())

    def service(self) -> Service:
        """`crossview serve` with its defaults, not yet started."""
        return Service({"CROSSVIEW_PRECISE": "true"} if self.precise else {}, workers=None)

    @contextmanager
    def serving(self, service: Service | None = None) -> Iterator[tuple[Service, httpx.Client]]:
        """A service whose workers all have their models loaded."""
        with service or self.service() as running, running.client() as http:
            count = int(re.findall(r"with (\d+) worker", running.log.read_text())[-1])
            wait_until(lambda: http.get("/readyz").json().get("workers") == count)
            yield running, http


@dataclass(frozen=True)
class Result:
    """A line of the table. `figure` should be at least or at most a target, in `unit`."""

    work: str
    ours: str
    peer: str
    figure: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        target = met = ""
        if self.at_least is not None:
            target, met = f"at least {self.at_least:g}", "yes" if self.figure >= self.at_least else "no"
        if self.at_most is not None:
            target, met = f"at most {self.at_most:g}", "yes" if self.figure <= self.at_most else "no"
        figure = f"{self.figure:,.0f}" if self.figure >= 100 else f"{self.figure:.3g}"
        return f"| {self.work} | {self.ours} | {self.peer} | {figure} {self.unit} | {target} | {met} |"


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def upload(http: httpx.Client, video: Path, scene: str, camera: str, framing: str = "wide") -> str:
    form = {"scene": scene, "camera": camera, "framing": framing, "start": "2026-05-01T12:00:00Z"}
    with video.open("rb") as file:
        return str(http.post("/clips", data=form, files={"file": file}).raise_for_status().json()["id"])


def finished(http: httpx.Client, url: str) -> dict[str, Any]:
    """The body at a URL once its work is done."""
    body: dict[str, Any] = {}

    def done() -> bool:
        body.update(http.get(url).raise_for_status().json())
        return body["status"] in ("ready", "failed")

    wait_until(done, patience_s=3600)  # the longest clip takes an older CPU over ten minutes
    if body["status"] == "failed":
        raise RuntimeError(f"{url} failed: {body['error']}")
    return body


def identify(http: httpx.Client, video: Path | None = None, **form: object) -> dict[str, Any]:
    files = {"file": (video.name, video.read_bytes())} if video else None
    answer: dict[str, Any] = http.post("/identify", data=form | {"wait_s": 600}, files=files).json()
    if not any(probe["matches"] for probe in answer.get("probes", ())):
        raise RuntimeError(f"the query ranked nobody: {answer}")
    return answer


class MemoryWatch:
    """The peak resident megabytes of a service's API and of its largest worker, each with its helpers."""

    def __init__(self, service: Service) -> None:
        self.api_mb = self.worker_mb = 0.0
        self._api = psutil.Process(service.process.pid)
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def _watch(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                families = [[child, *child.children()] for child in self._api.children()]
                # A worker has sandboxes of its own, and a helper of the API has none.
                helpers = [family[0] for family in families if len(family) == 1]
                workers = [_megabytes(family) for family in families if len(family) > 1]
                self.api_mb = max(self.api_mb, _megabytes([self._api, *helpers]))
                self.worker_mb = max([self.worker_mb, *workers])
            if self._ended.wait(0.5):
                return


def _megabytes(processes: list[psutil.Process]) -> float:
    """Pages that map files, which are mostly libraries that they share, count once."""
    usage = [process.memory_info() for process in processes]
    return float(sum(each.rss - each.shared for each in usage) + max(each.shared for each in usage)) / 1e6
