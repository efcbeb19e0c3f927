"""Which files in a folder are videos, going by their names."""

from pathlib import Path

_SUFFIXES = "3gp 3g2 asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts webm wmv"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())


def videos_in(folder: Path) -> list[Path]:
    """The videos directly in a folder, by name. Hidden files, such as those that macOS leaves, are not."""
    found = (path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES)
    return sorted((path for path in found if not path.name.startswith(".")), key=lambda path: path.stem)
