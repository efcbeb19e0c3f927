"""A running service as a test sees it: over HTTP, and behind the API to plant made-up tracks."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import httpx

from app.service import Service
from app.settings import Settings
from crossview.track import Track
from lab import servers
from tests.planting import plant

Json = dict[str, Any]
NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
SAMPLES = Path(__file__).resolve().parent.parent / "samples"


def at(seconds: float) -> str:
    """The time so long after the noon at which the tests' scenes begin."""
    return (NOON + timedelta(seconds=seconds)).isoformat()


def problem(reply: httpx.Response, status: int) -> str:
    """Check that a reply is an RFC 9457 problem with this status, and give its detail."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()["detail"]


class Running(ExitStack):
    """`http` has an admin key, `server` is the process, and `inside` its database and storage."""

    def __init__(self, server: servers.Service) -> None:
        super().__init__()
        self.server = server

    def __enter__(self) -> Self:
        self.http = self.enter_context(self.server.client())
        with patch.dict(os.environ, self.server.environment, clear=True):
            self.inside = Service(Settings())
        self.callback(self.inside.db.engine.dispose)
        return self

    def get(self, path: str, **query: Any) -> Json:
        return self.http.get(path, params=query or None).raise_for_status().json()

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        page = self.get(path, **query)
        yield from page["items"]
        if page["next"]:
            yield from self.items(page["next"])

    def finished(self, path: str) -> Json:
        servers.wait_until(lambda: self.get(path)["status"] in ("ready", "failed"), every_s=0.05)
        return self.get(path)

    def key(self, *scopes: str, **limits: Any) -> dict[str, str]:
        """The headers of a new key."""
        made = self.http.post("/keys", json={"name": "-".join(scopes), "scopes": scopes, **limits})
        return {"Authorization": f"Bearer {made.raise_for_status().json()['key']}"}

    def send(self, path: str, video: Path | bytes, headers: Any = None, **form: Any) -> httpx.Response:
        file = ("video", video) if isinstance(video, bytes) else (video.name, video.read_bytes())
        return self.http.post(path, data=form, files={"file": file}, headers=headers)

    def upload(self, video: Path | bytes, scene: str, camera: str = "a", **form: Any) -> Json:
        return self.send("/clips", video, scene=scene, camera=camera, **form).raise_for_status().json()

    def identify(self, **form: Any) -> Json:
        return self.http.post("/identify", data=form).raise_for_status().json()

    def is_stored(self, clip_id: str) -> bool:
        try:
            return self.inside.storage.size(f"clips/{clip_id}/video") > 0
        except FileNotFoundError:
            return False

    def plant(
        self, scene: str, camera: str, tracks: Sequence[Track], start_s: float = 0, duration_s: float = 0
    ) -> Json:
        """A ready clip with no video, as if it had been analysed. Its tracks' ids sort in the order given."""
        with self.inside.db.write() as session:
            clip = plant(session, scene, camera, tracks, NOON.timestamp() + start_s, duration_s)
        planted = self.get(f"/clips/{clip.id}")
        return planted | {"track_ids": sorted(track["id"] for track in planted["tracks"])}
