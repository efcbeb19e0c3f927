"""Times as people type them, and the options that describe a video."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Literal

import typer

_ELAPSED = re.compile(r"(\d{1,4}:){0,2}\d{1,8}(\.\d+)?", re.ASCII)


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a time such as 2026-05-01T12:00:00+02:00.") from None
    if parsed.tzinfo is None:
        raise typer.BadParameter(f"{text!r} needs a zone: end it with Z, or an offset such as +02:00.")
    return parsed


def seconds(text: str) -> float:
    """90, 1:30 and 0:01:30 are all a minute and a half."""
    if not _ELAPSED.fullmatch(text):
        raise typer.BadParameter(f"{text!r} is not seconds, M:SS or H:MM:SS.")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


def moment_or_elapsed(text: str) -> datetime | timedelta:
    return moment(text) if "-" in text[1:] else timedelta(seconds=seconds(text))


Start = Annotated[
    datetime | None,
    typer.Option(parser=moment, metavar="TIME", help="When the first frame was taken, with a zone."),
]
Framing = Annotated[
    Literal["wide", "person"],
    typer.Option(help="wide finds everyone; person is for video already cropped to one person."),
]
