"""`crossview sync`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from cli.client import DEFAULT_URL, AsJson, Client, Json, Key, Url, given, path
from cli.output import print_json, print_table, remark, working

Range = Annotated[
    float | None, typer.Option("--range", metavar="SECONDS", help="How far apart the clocks may be.")
]


def sync(
    scene: str,
    range_s: Range = None,
    reference: Annotated[str | None, typer.Option(help="The camera whose clock is right.")] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Find and apply the offsets between a scene's camera clocks, from people's motion and from sound."""
    with Client(url, key) as client:
        cameras = synchronize(client, scene, range_s, reference)
    if as_json:
        print_json(cameras)
    else:
        print_clocks(cameras)


def synchronize(
    client: Client, scene: str, range_s: float | None, reference: str | None = None
) -> list[Json]:
    with working("Comparing the clocks"):
        search = given(range_s=range_s, reference=reference)
        return list(client.finish("POST", path("scenes", scene, "sync"), params=search)["cameras"])


def print_clocks(cameras: Sequence[Json]) -> None:
    rows = [
        [
            camera["name"],
            "yes" if camera["synced"] else "no",
            f"{camera['offset_s']:+z.3f}",
            camera["drift_ppm"],
            camera["confidence"],
            ", ".join(camera["sources"]) or None,
        ]
        for camera in cameras
    ]
    print_table("Clocks", ["camera", "synced", "offset s", "drift ppm", "confidence", "from"], rows)
    if not all(camera["synced"] for camera in cameras):
        remark("A camera that is not synced was left as it was. If its clock is far off, widen --range.")
