"""`crossview identify`."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from cli.client import DEFAULT_URL, AsJson, Client, Json, Key, Url, given
from cli.errors import CommandError
from cli.options import Framing, Start, seconds
from cli.output import print_json, print_table, printable, remark, working


class Cue(StrEnum):
    MOTION = "motion"
    APPEARANCE = "appearance"
    POSE = "pose"


def identify(
    video: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, help="A probe video.")] = None,
    track: Annotated[str | None, typer.Option(metavar="ID", help="A stored track as the probe.")] = None,
    person: Annotated[str | None, typer.Option(metavar="ID", help="A scene's person as the probe.")] = None,
    scene: Annotated[str | None, typer.Option(help="The scene to search for a probe video.")] = None,
    camera: Annotated[str | None, typer.Option(help="The video's camera, which is not searched.")] = None,
    start: Start = None,
    framing: Framing = "wide",
    point: Annotated[str | None, typer.Option(metavar="X,Y", help="Only the person at this pixel.")] = None,
    box: Annotated[str | None, typer.Option(metavar="L,T,W,H", help="Only the person in this box.")] = None,
    at: Annotated[
        float | None, typer.Option(parser=seconds, metavar="M:SS", help="When --point or --box holds.")
    ] = None,
    top_k: Annotated[int, typer.Option(min=1, max=100, help="How many candidates to list.")] = 10,
    align: Annotated[
        Literal["clock", "search", "start"] | None,
        typer.Option(
            help="Which frames are compared. By default clock, or search for a video with no start."
        ),
    ] = None,
    cue: Annotated[list[Cue] | None, typer.Option(help="Use only this cue. May be repeated.")] = None,
    purpose: Annotated[str | None, typer.Option(help="Why you ask, for the audit log.")] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Rank the people in a scene's other cameras against a video, a track or a person."""
    if sum(probe is not None for probe in (video, track, person)) != 1:
        raise CommandError("Give one probe: a video, --track or --person.")
    if video and scene is None:
        raise CommandError("Name the scene to search with --scene.")
    if (point is not None) + (box is not None) != (at is not None):
        raise CommandError("To choose one person, give --at with either --point or --box.")
    form = given(
        track_id=track,
        person_id=person,
        scene=scene,
        camera=camera,
        start=start and start.isoformat(),
        framing=video and framing,
        point=point,
        box=box,
        at_s=at,
        top_k=top_k,
        align=align,
        cues=[each.value for each in cue] if cue else None,
        purpose=purpose,
    )
    with Client(url, key) as client, ExitStack() as stack, working("Identifying"):
        files = video and {"file": (printable(video.name), stack.enter_context(video.open("rb")))}
        answer = client.finish("POST", "/identify", data=form, files=files)
    if as_json:
        print_json(answer)
    else:
        print_identification(answer)


def print_identification(answer: Json) -> None:
    columns = ["#", "camera", "track", "decision", "p", "fused", *Cue]  # short, to fit 80 characters
    for probe in answer["probes"]:
        rows = [
            [
                rank,
                *(match[name] for name in ("camera", "track_id", "decision", "probability", "distance")),
                *(match["distances"].get(cue) for cue in Cue),
            ]
            for rank, match in enumerate(probe["matches"], 1)
        ]
        seen = f"{probe['start_s']:.1f} to {probe['end_s']:.1f} s"
        title = f"Track {probe['track_id']} ({seen}): {probe['outcome']}. {probe['reason'] or ''}"
        print_table(title.rstrip(". "), columns, rows)
    for note in answer["notes"]:
        remark(note)
    for camera, state in answer["coverage"].items():
        if state != "searched":
            remark(f"Camera {camera} was not fully searched: {state.replace('_', ' ')}.")
