"""What one process shares between its requests or its jobs."""

from typing import Annotated

from fastapi import Depends, Request

from app.clips.spool import Spool
from app.database import Database
from app.settings import Settings
from app.storage import Storage
from app.tracks.cache import FeatureCache


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database(settings)
        self.storage = Storage(settings, create=True)
        self.spool = Spool(settings)
        self.cache = FeatureCache(settings.cache_bytes)

    def tidy(self) -> None:
        """Drop this process's copies of what was deleted or abandoned."""
        self.spool.sweep()
        with self.db.read() as session:
            self.cache.forget_deleted(session)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
