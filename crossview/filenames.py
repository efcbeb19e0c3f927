"""What the names of files say: which are videos, and which are chapters of one recording."""

import re
from pathlib import Path

_SUFFIXES = "3gp 3g2 asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())


def videos_in(folder: Path) -> list[Path]:
    """The videos directly in a folder, by name. Hidden files, such as those that macOS leaves, are not."""
    found = (path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES)
    return sorted((path for path in found if not path.name.startswith(".")), key=lambda path: path.stem)


def gopro_place(name: str) -> tuple[int, int] | None:
    """The numbers of the recording and of the chapter in a GoPro file's name, which has them reversed.

    One recording is GX010007, GX020007, ... or, on older models, GOPR0007, GP010007, ...
    """
    named = re.match(r"G(?:OPR|[HXSLP](\d\d))(\d{4})\.", name, re.IGNORECASE)
    return (int(named[2]), int(named[1] or 0)) if named else None
