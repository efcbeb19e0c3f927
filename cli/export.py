"""`crossview export`."""

from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from cli.client import DEFAULT_URL, Client, Key, Url, path
from cli.errors import CommandError
from cli.output import printable, working

Kind = Literal["report", "people", "mot", "coco", "trc", "bvh"]

# The collection that a kind's subject is in, the address under the subject, and the file's ending.
_KINDS: dict[Kind, tuple[str, str, str]] = {
    "report": ("identifications", "/report", "html"),
    "people": ("scenes", "/people.csv", "csv"),
    "mot": ("clips", "/mot.txt", "txt"),
    "coco": ("tracks", "/coco.json", "json"),
    "trc": ("people", "/pose?format=trc", "trc"),
    "bvh": ("people", "/pose?format=bvh", "bvh"),
}


def export(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help="report, people, mot, coco, trc or bvh.")],
    subject: Annotated[str, typer.Argument(help="An id, or for people a scene's name.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="The file.", show_default="KIND-SUBJECT.*"),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Save a file for a colleague or for another tool, and print its path.

    \b
    report IDENTIFICATION  an HTML page that opens offline
    people SCENE           every appearance, as CSV
    mot CLIP               boxes, for MOTChallenge tools
    coco TRACK             2D joints, as COCO keypoints
    trc|bvh PERSON         the 3D pose fused from all cameras
    """
    collection, tail, ending = _KINDS[kind]
    harmless = "".join(letter if letter.isalnum() else "-" for letter in subject)
    output = output or Path(f"{kind}-{harmless}.{ending}")
    try:
        if output.exists() and not force:
            raise CommandError(f"{output} exists. Give another --output, or --force to replace it.")
        # Made first, so that a folder that cannot be written is found before the work is done.
        with TemporaryDirectory(dir=output.parent) as folder, Client(url, key) as client:
            draft = Path(folder, "draft")
            with working("Exporting"):
                draft.write_bytes(_fetch(client, kind, path(collection, subject), tail))
            draft.replace(output)
    except OSError as error:
        raise CommandError(f"{output} cannot be written: {error.strerror}.") from error
    typer.echo(printable(str(output)))


def _fetch(client: Client, kind: Kind, subject: str, tail: str) -> bytes:
    """The file, once the work that it tells of is done."""
    if kind in ("report", "mot"):
        found = client.finish("GET", subject)
        if kind == "mot":
            client.finish("GET", path("scenes", found["scene"], "people") + "?limit=1")
    elif kind == "people":
        client.finish("GET", f"{subject}/people?limit=1")
    while (reply := client.request("GET", subject + tail)).status_code == HTTPStatus.ACCEPTED:
        pass  # the service waits before it says so
    return reply.content
