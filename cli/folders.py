"""Which files on a memory card or in a folder are videos, whose they are, and in what order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cli.errors import CommandError
from crossview.filenames import VIDEO_SUFFIXES, gopro_place

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


def find_videos(paths: Sequence[Path], camera: str | None = None) -> dict[str, list[Path]]:
    """Each camera's videos, in the order filmed.

    All are `camera`'s if it is given. Otherwise a subfolder is a camera, however deep its videos lie,
    and so is a loose file, together with its later GoPro chapters.
    """
    found: dict[str, list[Path]] = defaultdict(list)
    loose = []
    for given in paths:
        if not given.is_dir():
            loose.append(given)
            continue
        try:
            videos = list(_walk(given, ()))
        except OSError as error:
            raise CommandError(f"{error.filename} cannot be read: {error.strerror}.") from error
        if not videos:
            raise CommandError(f"There are no videos in {given}.")
        for video in videos:
            if video.parent == given:
                loose.append(video)
            else:
                found[camera or video.relative_to(given).parts[0]].append(video)

    first_chapters: dict[str, Path] = {}
    previous = None
    for video in _in_order(loose):
        if previous and not camera and _is_next_chapter(previous, video):
            name = next(reversed(first_chapters))
        elif (name := camera or video.stem) in first_chapters and not camera:
            raise CommandError(
                f"{first_chapters[name]} and {video} would both be camera {name!r}. "
                "Upload each with its own --camera, or give the folder that holds a subfolder for each."
            )
        first_chapters.setdefault(name, video)
        found[name].append(video)
        previous = video
    return {name: _in_order(found[name]) for name in sorted(found, key=_natural)}


def _is_next_chapter(before: Path, after: Path) -> bool:
    one, other = gopro_place(before.name), gopro_place(after.name)
    return one is not None and before.parent == after.parent and other == (one[0], one[1] + 1)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back to a folder that holds it
        return
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from _walk(entry, (*above, real))
        elif entry.suffix.lower() in VIDEO_SUFFIXES:
            yield entry


def _natural(name: str) -> list[str | int]:
    """A sort key that puts 2 before 10. Text and numbers alternate, so two keys always compare."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def _in_order(videos: Iterable[Path]) -> list[Path]:
    def key(video: Path) -> list[list[str | int]]:
        place = gopro_place(video.name)
        name = "GOPR{}-{}".format(*place) if place else video.stem
        return [_natural(part) for part in (*video.parent.parts, name, video.suffix)]

    return sorted(set(videos), key=key)
