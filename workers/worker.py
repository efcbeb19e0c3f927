"""What a job is given to work with."""

import threading
from functools import partial

from app.metrics.counters import JobMeter
from app.sandbox import Sandbox
from app.service import Service
from app.settings import Settings
from app.storage import Storage
from workers.studio import Studio

_BEHIND_PROBES = 5  # niceness: a probe gets three quarters of a core that they share


class Worker(Service):
    """A service with child processes for everything that opens a video. Each starts on first use."""

    def __init__(self, settings: Settings, worker_id: str) -> None:
        super().__init__(settings)
        self.id = worker_id
        self.stopping = threading.Event()
        self.meter = JobMeter(self.db)
        self.speed: float | None = None  # seconds of video analysed in a second, lately
        # Probes have their own process and priority, so that they never wait for a piece of a clip.
        self.probes = Sandbox(partial(Studio, settings))
        self.clips = Sandbox(partial(Studio, settings), _BEHIND_PROBES)
        self.previews = Sandbox(partial(Storage, settings))
        self.decoder = Sandbox(partial(Storage, settings))  # for other jobs, such as reading sound

    def close(self) -> None:
        for sandbox in (self.probes, self.clips, self.previews, self.decoder):
            sandbox.close()
