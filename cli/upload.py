"""`crossview upload`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from cli.client import DEFAULT_URL, AsJson, Client, Json, Key, Url
from cli.errors import CommandError
from cli.folders import find_videos
from cli.options import Framing, Start, moment_or_elapsed
from cli.output import clock, print_json, print_table, remark
from cli.people import fetch_people, print_people
from cli.sync import Range, print_clocks, synchronize

_SPAN = "a time with a zone, or H:MM:SS after the earliest camera's start."
_BOUND: dict[str, Any] = {"parser": moment_or_elapsed, "metavar": "TIME"}


def upload(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, help="Videos, or folders with a camera in each subfolder.")
    ],
    scene: Annotated[str | None, typer.Option(help="By default, the folder's name.")] = None,
    camera: Annotated[
        str | None, typer.Option(help="The camera of every video. By default, its subfolder's or own name.")
    ] = None,
    start: Start = None,
    framing: Framing = "wide",
    since: Annotated[Any, typer.Option("--from", help=f"Leave out what is before {_SPAN}", **_BOUND)] = None,
    until: Annotated[Any, typer.Option("--to", help=f"Leave out what is after {_SPAN}", **_BOUND)] = None,
    wait: Annotated[bool, typer.Option(help="Wait for the analysis.")] = True,
    sync: Annotated[bool, typer.Option("--sync", help="Then find the offsets between the clocks.")] = False,
    range_s: Range = None,
    people: Annotated[bool, typer.Option("--people", help="Then print who is who.")] = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Upload videos to a scene. Running it again sends no large file twice, and resumes a broken one.

    The exit status is 1 if any video failed; the others are kept.
    """
    # PyAV and pydantic would slow --help.
    from cli.transfer import await_analysis, check_scene_name, choose_parts, send_all

    if scene is None and (len(paths) > 1 or not paths[0].is_dir()):
        raise CommandError("Name the scene with --scene.")
    if (sync or people) and not wait:
        raise CommandError("--sync and --people need the analysis, so they cannot go with --no-wait.")
    if range_s is not None and not sync:
        raise CommandError("--range goes with --sync.")
    scene = paths[0].resolve().name if scene is None else scene
    check_scene_name(scene)

    with Client(url, key) as client:
        client.get("/session")  # a wrong address or key shows before any video is read
        parts, clips = choose_parts(find_videos(paths, camera), start, since, until)
        clips += send_all(client, parts, scene, framing)
        if wait:
            await_analysis(client, clips)
        report: Json = {"scene": scene, "clips": clips}
        if not as_json:
            print_clips(scene, clips)
        usable = any(clip["status"] == "ready" for clip in clips)
        if sync and usable:
            report["cameras"] = synchronize(client, scene, range_s)
            if not as_json:
                print_clocks(report["cameras"])
        if people and usable:
            report["people"] = fetch_people(client, scene)
            if not as_json:
                print_people(report["people"])
    if as_json:
        print_json(report)
    if failed := sum(clip["status"] == "failed" for clip in clips):
        raise CommandError(f"{failed} of {len(clips)} videos failed.")


def print_clips(scene: str, clips: Sequence[Json]) -> None:
    def row(clip: Json) -> list[object]:
        cells = [clip["camera"], Path(clip["file"]).name, clip["status"]]
        if "id" not in clip:
            return [*cells, *[None] * 5]
        tracks = len(clip["tracks"]) if clip["status"] == "ready" else None
        start = f"{datetime.fromisoformat(clip['start']):%Y-%m-%d %H:%M:%S}"
        return [*cells, tracks, clock(clip["duration_s"]), start, clip["start_source"], clip["id"]]

    columns = ["camera", "file", "status", "tracks", "length", "start (UTC)", "from", "clip"]
    print_table(f"Scene {scene}", columns, map(row, clips))
    for clip in clips:
        if not clip.get("real_time", True):
            remark(f"{clip['file']} is slow motion or a time-lapse. To match it, export it in real time.")
