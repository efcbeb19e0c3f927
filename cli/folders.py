"""Which files on a memory card or in a folder are videos, whose they are, and in what order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cli.errors import CommandError

_VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in [
        "3gp",
        "avi",
        "flv",
        "m2ts",
        "m4v",
        "mkv",
        "mov",
        "mp4",
        "mpeg",
        "mpg",
        "mts",
        "mxf",
        "ts",
        "webm",
        "wmv",
    ]
)
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
# GoPro puts the chapter before the recording's number: GX010007, GX020007; or GOPR0007, GP010007.
_GOPRO = re.compile(r"(?:GOPR|G[HXP](?P<chapter>\d\d))(?P<recording>\d{4})", re.IGNORECASE)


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
        videos = list(_walk(given, ()))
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
        if previous and not camera and is_next_chapter(previous, video):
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


def is_next_chapter(before: Path, after: Path) -> bool:
    one, other = _gopro_place(before), _gopro_place(after)
    return one is not None and before.parent == after.parent and other == (one[0], one[1] + 1)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back to a folder that holds it
        return
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from _walk(entry, (*above, real))
        elif entry.suffix.lower() in _VIDEO_SUFFIXES:
            yield entry


def _gopro_place(video: Path) -> tuple[int, int] | None:
    """The recording's number and the chapter's."""
    named = _GOPRO.fullmatch(video.stem)
    return (int(named["recording"]), int(named["chapter"] or 0)) if named else None


def _natural(name: str) -> list[str | int]:
    """A sort key that puts 2 before 10. Text and numbers alternate, so two keys always compare."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def _in_order(videos: Iterable[Path]) -> list[Path]:
    def key(video: Path) -> list[list[str | int]]:
        place = _gopro_place(video)
        name = "GOPR{}-{}".format(*place) if place else video.stem
        return [_natural(part) for part in (*video.parent.parts, name, video.suffix)]

    return sorted(set(videos), key=key)
