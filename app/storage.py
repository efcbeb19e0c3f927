"""Where video is kept: a local folder, or a bucket named by URL."""

import io
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from app.faults import StorageError, is_out_of_space
from app.settings import Settings

_READ_BYTES = 2**20


@contextmanager
def _reaching(*, may_be_missing: bool = False) -> Iterator[None]:
    """Every failure is a StorageError, but for a full disk, and a missing file where that can be."""
    try:
        yield
    except (BaseError, OSError) as error:
        if (may_be_missing and isinstance(error, FileNotFoundError)) or is_out_of_space(error):
            raise
        raise StorageError(str(error).split("\n")[0]) from None


class Storage:
    def __init__(self, settings: Settings, *, create: bool = False) -> None:
        url = settings.storage_url or str(settings.data_dir / "videos")
        self._store: ObjectStore
        with _reaching():
            if "://" not in url:
                self._store = LocalStore(Path(url).resolve(), mkdir=create)
            elif url.startswith("file:"):
                self._store = LocalStore.from_url(url, mkdir=create)
            else:  # Callers hear of an outage within seconds, and jobs do their own waiting.
                patience = timedelta(seconds=10)
                self._store = from_url(url, retry_config={"max_retries": 3, "retry_timeout": patience})
        self._root = self._store.prefix if isinstance(self._store, LocalStore) else None

    def check(self) -> None:
        """Raise StorageError unless the storage answers."""
        with _reaching():
            if self._root is None:
                self._store.list_with_delimiter("health")
            else:
                os.scandir(self._root).close()

    def put(self, key: str, file: Path) -> None:
        """Store a file, which may be moved to do so. On return it would survive a power cut."""
        with _reaching():
            if self._root is None:
                self._store.put(key, file, max_concurrency=4)
            else:
                _move_durably(file, self._root, Path(key))

    def size(self, key: str) -> int:
        """Raises FileNotFoundError only if the storage is there and the video is not."""
        try:
            with _reaching(may_be_missing=True):
                return self._store.head(key)["size"]
        except FileNotFoundError:
            self.check()
            raise

    @contextmanager
    def open(self, key: str) -> Iterator[Path | BinaryIO]:
        """A video as `crossview` reads it. One in a bucket is read in ranges, and leaves no local copy."""
        size = self.size(key)
        if self._root is not None:
            try:
                yield self._root / key
            except Exception:
                self.size(key)  # the file is not at fault if its disk has gone
                raise
            return
        remote = _RemoteFile(self._store, key, size)
        try:
            yield io.BufferedReader(remote, _READ_BYTES)
        finally:
            # A decoder takes a failed read for the end of the file, or for damage to it.
            if remote.failure:
                raise remote.failure

    async def stream(self, key: str, start: int, stop: int) -> AsyncIterator[bytes]:
        """Bytes `start` to `stop`, fetched as they are wanted: a paused player holds no connection."""
        for at in range(start, stop, _READ_BYTES):
            with _reaching():
                yield bytes(await self._store.get_range_async(key, start=at, end=min(at + _READ_BYTES, stop)))

    def erase(self, folder: str) -> None:
        self.check()  # or a disk that is not mounted would pass for one that is clean
        with _reaching(), suppress(FileNotFoundError):
            if self._root is not None:
                shutil.rmtree(self._root / folder)
                return
            for batch in self._store.list(folder):
                self._store.delete([entry["path"] for entry in batch])


def _move_durably(file: Path, root: Path, key: Path) -> None:
    """obstore would copy the file, and would not flush it to disk."""
    for folder in reversed(key.parents[:-1]):  # never the root, which may be a mount that has gone
        (root / folder).mkdir(exist_ok=True)
    shutil.move(file, root / key)
    for path in (key, *key.parents):
        descriptor = os.open(root / path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class _RemoteFile(io.RawIOBase):
    def __init__(self, store: ObjectStore, key: str, size: int) -> None:
        self._store, self._key, self._size, self._at = store, key, size, 0
        self.failure: StorageError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = min(len(buffer), self._size - self._at)
        if count <= 0 or self.failure:
            return 0
        try:
            with _reaching():
                buffer[:count] = self._store.get_range(self._key, start=self._at, length=count)
        except StorageError as error:
            self.failure = error
            return 0
        self._at += count
        return count
