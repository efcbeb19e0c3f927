"""Where an upload waits, on local disk, until it is known to be a video within the limits."""

import queue
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from app.clips.inspector import inspect_file, start
from app.problems import DISK_FULL, Problem
from app.sandbox import CrashError, HangError, Sandbox
from app.settings import Settings
from crossview.errors import VideoError
from crossview.video import VideoInfo

_ABANDONED_S = 3600
_INSPECTORS = 2
_INSPECTION_S = 30


@dataclass(frozen=True)
class Received:
    """A whole upload in a local file."""

    path: Path
    filename: str
    size: int
    sha256: str


class Spool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.data_dir / "incoming"
        self._folder.mkdir(parents=True, exist_ok=True)
        # Last in, first out: a second process starts only when two uploads end together.
        self._inspectors: queue.LifoQueue[Sandbox[None]] = queue.LifoQueue()
        for _ in range(_INSPECTORS):
            self._inspectors.put(Sandbox(start))

    @contextmanager
    def new_file(self) -> Iterator[Path]:
        """A path in a folder of its own, which is removed afterwards."""
        with TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder, "video")

    def sweep(self) -> None:
        """Remove what a crash left behind."""
        for folder in self._folder.iterdir():
            with suppress(FileNotFoundError):
                written_at = max(path.stat().st_mtime for path in (folder, *folder.rglob("*")))
                if written_at < time.time() - _ABANDONED_S:
                    shutil.rmtree(folder)

    def check_room(self, size_bytes: int) -> None:
        """Refuse an upload of this size, if it is too large or would fill the disk."""
        self.check_size(size_bytes)
        if shutil.disk_usage(self._folder).free - size_bytes < self._settings.min_free_bytes:
            raise Problem(507, DISK_FULL)

    def check_size(self, size_bytes: int) -> None:
        if size_bytes > (limit := self._settings.max_upload_bytes):
            raise Problem(413, f"The file is larger than the limit of {limit.human_readable(decimal=True)}.")

    def inspect(self, path: Path) -> VideoInfo:
        """What kind of video a file is. Refuses anything else, and any video beyond the limits."""
        try:
            with self._inspector() as inspector:
                info = inspector.call(
                    min(_INSPECTION_S, self._settings.decoder_timeout_s), inspect_file, path
                )
        except (VideoError, CrashError, HangError) as error:
            raise Problem(422, f"The file cannot be used: {str(error).rstrip('.')}.") from None
        if info.duration_s > (limit_s := self._settings.max_duration_s):
            raise Problem(422, f"The video lasts {info.duration_s:.0f} s, and the limit is {limit_s:g} s.")
        if max(info.width, info.height) > (limit := self._settings.max_side_px):
            raise Problem(
                422, f"The video is {info.width}x{info.height}, and the limit is {limit} px a side."
            )
        return info

    def warm(self) -> None:
        """Spare the first upload the wait for a process."""
        with self._inspector() as inspector:
            inspector.start()

    @contextmanager
    def _inspector(self) -> Iterator[Sandbox[None]]:
        inspector = self._inspectors.get()
        try:
            yield inspector
        finally:
            self._inspectors.put(inspector)
