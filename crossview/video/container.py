"""Opening a file so that nothing else is opened, and saying why when it is not a whole video."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from crossview.errors import VideoError

Source = Path | str | BinaryIO
"""A file's path, or a seekable binary file, which is read from its start and left open."""

# Only formats that hold their own pictures, and no protocol with which to reach any other file.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,ogg,dv,dhav,ivf,nut,yuv4mpegpipe",
    "protocol_whitelist": "none",
}
_NOT_VIDEOS = {
    rb"\Z": "the file is empty",
    rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat|\[playlist\]|v=0|(<\?xml.*)?<(MPD|smil|asx|playlist))": (
        "the file is a playlist that points at other files: send the video itself"
    ),
    rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP": "the file is a picture, not a video",
    rb"\0\0\0\x01[\x09\x27\x40\x46\x67]": "the file is a bare stream with no timestamps: put it in an MP4",
}
_ENDING_BYTES = 4096
_MOST_BOXES = 64  # an MP4 has a handful, unless it is in fragments


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file. It has no name, so FFmpeg goes by content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position = file, 0
        file.seek(0, os.SEEK_END)
        self.size = file.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        found = self.peek(self._position, size)
        self._position += len(found)
        return found

    def peek(self, position: int, size: int) -> bytes:
        if not 0 <= position < self.size:
            return b""
        self._file.seek(position)
        return self._file.read(size)


@contextmanager
def open_container(source: Source) -> Iterator[InputContainer]:
    """Open a video from its start. Raises VideoError if it is not a whole video."""
    with _opened(source) as cursor:
        if fault := _fault(cursor):
            raise VideoError(fault)
        try:
            container = av.open(cursor, "r", container_options=_OPTIONS, metadata_errors="replace")
        except av.FFmpegError as error:
            raise VideoError("the file is not a video, or not in a format that can be read") from error
        with container:
            yield container


def ending(source: Source) -> bytes:
    """A file's last few thousand bytes, where some makers put tags that FFmpeg does not read."""
    with _opened(source) as cursor:
        return cursor.peek(max(cursor.size - _ENDING_BYTES, 0), _ENDING_BYTES)


@contextmanager
def _opened(source: Source) -> Iterator[_Cursor]:
    with Path(source).open("rb") if isinstance(source, Path | str) else nullcontext(source) as file:
        yield _Cursor(file)


def _fault(file: _Cursor) -> str | None:
    """FFmpeg calls every bad file invalid data, and reads one that is cut off as if it were just short."""
    head = file.peek(0, 512)
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
        return _fault_in_boxes(file)
    for pattern, fault in _NOT_VIDEOS.items():
        if re.match(pattern, head, re.DOTALL | re.IGNORECASE):
            return fault
    return _cut_off(file.size, _stated_size(head))


def _fault_in_boxes(file: _Cursor) -> str | None:
    """Walk the top level of an MP4 or MOV."""
    position, seen = 0, list[bytes]()
    while position + 8 <= file.size and len(seen) < _MOST_BOXES:
        header = file.peek(position, 16)
        size, kind = int.from_bytes(header[:4]), header[4:8]
        if kind == b"moof":
            return None  # fragments are made to be readable wherever they stop
        position += int.from_bytes(header[8:]) if size == 1 else size or file.size - position
        if position <= file.size:
            seen.append(kind)
        elif kind == b"mdat" and b"moov" in seen:
            return _cut_off(file.size, position)
    if b"moov" in seen or len(seen) == _MOST_BOXES:
        return None
    if b"meta" in seen:
        return "the file is a picture, not a video"
    return "the recording is cut off before its index, so its frames cannot be found"


def _stated_size(head: bytes) -> int:
    """The least length that an AVI or Matroska header promises. One written live promises none."""
    if head.startswith(b"RIFF") and head[4:8] != b"\xff" * 4:
        return int.from_bytes(head[4:8], "little")
    segment = re.match(rb"\x1a\x45\xdf\xa3.{,64}?\x18\x53\x80\x67\x01(.{7})", head, re.DOTALL)
    return segment.end() + int.from_bytes(segment[1]) if segment and segment[1] != b"\xff" * 7 else 0


def _cut_off(size: int, stated: int) -> str | None:
    return f"the recording is cut off: it has {size:,} of its {stated:,} bytes" if size < stated else None
