"""`crossview people`."""

from collections.abc import Sequence
from datetime import datetime

from cli.client import DEFAULT_URL, AsJson, Client, Json, Key, Url, path
from cli.output import print_json, print_table, remark, working


def people(scene: str, as_json: AsJson = False, url: Url = DEFAULT_URL, key: Key = None) -> None:
    """List who is who: each person, the cameras that saw them, and when."""
    with Client(url, key) as client:
        clips = client.get(path("scenes", scene))["clips"]
        found = fetch_people(client, scene)
    left_out = [f"{count} {status}" for status, count in clips.items() if count and status != "ready"]
    if left_out:
        remark(f"Some clips are not counted: {', '.join(left_out)}.")
    if as_json:
        print_json(found)
    else:
        print_people(found)


def fetch_people(client: Client, scene: str) -> list[Json]:
    with working("Linking people"):
        return list(client.items(client.finish("GET", path("scenes", scene, "people"))))


def print_people(found: Sequence[Json]) -> None:
    rows = [
        [
            person["id"],
            ", ".join(person["cameras"]),
            len(person["track_ids"]),
            *(f"{datetime.fromisoformat(person[end]):%H:%M:%S}" for end in ("starts_at", "ends_at")),
        ]
        for person in found
    ]
    print_table(f"People: {len(found)}", ["person", "cameras", "tracks", "from (UTC)", "to"], rows)
