"""A service on several would-be machines, and the faults that can befall it."""

import random
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from obstore.store import LocalStore, ObjectStore, from_url

from lab.servers import S3, Postgres, Service, Worker

SetUp = Literal["sqlite", "postgres"]


class Cluster(ExitStack):
    """Two API processes and two workers, each with a data folder of its own, as on separate machines."""

    def __init__(self, set_up: SetUp, rng: random.Random, outage_s: float) -> None:
        super().__init__()
        self._set_up, self._rng, self._outage_s = set_up, rng, outage_s
        self.faults: dict[str, Callable[[], None]] = {
            "API killed": self._crash_api,
            "worker killed": lambda: self._crash_worker(for_good=False),
            "worker lost for good": lambda: self._crash_worker(for_good=True),
        }

    def __enter__(self) -> "Cluster":
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(TemporaryDirectory(prefix="crossview-")))
            stores = self._on_servers(stack) if self._set_up == "postgres" else self._on_files()
            settings = stores | {"CROSSVIEW_WORKER_TIMEOUT_S": "6"}
            self.apis = [stack.enter_context(Service(settings, workers=0)) for _ in range(2)]
            self.workers = [stack.enter_context(Worker(settings)) for _ in range(2)]
            self.http = stack.enter_context(self.apis[0].client())
            self.push(stack.pop_all())
        return self

    def _on_servers(self, stack: ExitStack) -> dict[str, str]:
        postgres, s3 = stack.enter_context(Postgres()), stack.enter_context(S3())
        self.faults["PostgreSQL restarted"] = lambda: self._outage(postgres.stop, postgres.start)
        self.faults["storage away"] = lambda: self._outage(s3.kill, s3.start)
        bucket = s3.new_bucket()
        config: Any = {name.lower(): value for name, value in s3.environment.items() if "HTTP" not in name}
        self.store: ObjectStore = from_url(bucket, config=config, client_options={"allow_http": True})
        return {
            "CROSSVIEW_DATABASE_URL": postgres.new_database(),
            "CROSSVIEW_STORAGE_URL": bucket,
        } | s3.environment

    def _on_files(self) -> dict[str, str]:
        videos, away = self.folder / "videos", self.folder / "away"
        self.store = LocalStore(videos, mkdir=True)

        def unmount() -> None:
            videos.rename(away)
            videos.touch()  # every use of the folder now fails, as on a broken mount

        def mount() -> None:
            videos.unlink()
            away.rename(videos)

        self.faults["storage away"] = lambda: self._outage(unmount, mount)
        return {"CROSSVIEW_DATABASE_URL": f"sqlite:///{self.folder}/db", "CROSSVIEW_STORAGE_URL": str(videos)}

    def _outage(self, begin: Callable[[], None], end: Callable[[], None]) -> None:
        begin()
        time.sleep(self._rng.uniform(0.2, 1) * self._outage_s)
        end()

    def _crash_api(self) -> None:
        api = self._rng.choice(self.apis)
        api.kill()
        api.start()

    def _crash_worker(self, for_good: bool) -> None:
        """One that is lost for good comes back with a new id, so only a take-over can finish its jobs."""
        worker = self._rng.choice(self.workers)
        worker.kill()
        if for_good:
            shutil.rmtree(worker.environment["CROSSVIEW_DATA_DIR"])
        worker.start()

    def is_whole(self) -> bool:
        for worker in self.workers:
            if worker.process.poll() is not None:
                raise RuntimeError(f"a worker ended by itself:\n{worker.log.read_text()[-2000:]}")
        return self.http.get("/readyz").is_success
