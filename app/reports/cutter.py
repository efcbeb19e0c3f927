"""Cutting excerpts for requests. They are small and quick, so none is stored, and none needs erasing."""

from functools import partial

from anyio import CapacityLimiter, to_thread

from app.identify.schemas import MatchOut, ProbeOut
from app.keys.tables import Key
from app.problems import Problem
from app.reports.excerpts import Excerpt, Plan, cut_excerpt, plan_excerpt
from app.sandbox import CrashError, HangError, Sandbox
from app.service import Service
from app.storage import Storage
from app.tracks.service import get_track
from crossview.errors import VideoError
from crossview.track import Track

_BEHIND_REQUESTS = 5  # niceness


class Cutter:
    """One at a time, in a process that starts on first use. Those who wait hold no thread."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._sandbox = Sandbox(partial(Storage, service.settings), _BEHIND_REQUESTS)
        self._turn = CapacityLimiter(1)

    async def cut(self, key: Key, probe: ProbeOut, match: MatchOut) -> tuple[Plan, Excerpt]:
        """Raises a Problem if either track is gone, or its video cannot be read."""
        return await to_thread.run_sync(self._cut, key, probe, match, limiter=self._turn)

    def close(self) -> None:
        self._sandbox.close()

    def _cut(self, key: Key, probe: ProbeOut, match: MatchOut) -> tuple[Plan, Excerpt]:
        with self._service.db.read() as session:
            rows = [get_track(session, key, each.track_id) for each in (probe, match)]
            one, other = (Track.from_bytes(row.features) for row in rows)
            plan = plan_excerpt([row.clip.video_key for row in rows], one, other, match.shift_s)
        try:
            return plan, self._sandbox.call(self._service.settings.decoder_timeout_s, cut_excerpt, plan)
        except FileNotFoundError:
            raise Problem(404, "The video is no longer in storage.") from None
        except (VideoError, CrashError, HangError) as error:
            raise Problem(409, f"No excerpt could be cut: {error}.") from None
