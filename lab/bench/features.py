"""Every other feature, through HTTP, the command line and the library, on a small and a large input."""

import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from crossview.matching import Placed, Signature
from crossview.matching.people import find_people
from crossview.multiview import fuse, to_bvh, to_trc
from crossview.video import inspect, preview
from lab.bench.crowd import Crowd
from lab.bench.footage import two_walkers
from lab.bench.measure import Result, Setup, duration, finished, identify, seconds_of
from lab.bench.planted import NOON, footage, plant
from lab.servers import COMMAND, Service

_CAMERAS, _TRACK_S = 3, 20

# In the scene `yard` people come and go. In `vigil` one person stays in view of every camera throughout.
_READS = (
    "/scenes",
    "/clips?scene=yard",
    "/tracks?scene=yard",
    f"/scenes/yard/window?from={NOON}",
    "/scenes/yard/footage",
    "/scenes/yard/people",
    "/scenes/yard/people.csv",
    "/scenes/yard/review-queue",
    "/tracks/{track}",
    "/tracks/{track}?from_s=10&to_s=20",
    "/tracks/{track}/coco.json",
    "/clips/{clip}/mot.txt",
    "/people/{person}/appearances",
    "/people/{person}/pose",
    "/people/{person}/pose?from_s=10&to_s=20",
    "/people/{person}/pose?format=trc",
    "/people/{person}/pose?format=bvh",
    "/identifications",
    "/audit.csv",
    "/metrics",
)
_COMMANDS = ("people yard", "identify --track {track}", "export mot {clip}", "keys list")

Steps = Iterator[tuple[str, float]]
"""What was done, and the seconds that it took."""


def every_feature(setup: Setup) -> Iterator[Result]:
    crowd, (short, long) = Crowd(setup), (0.5, 1) if setup.small else (1, 20)
    small = dict(_steps(setup, crowd, 60 * short))
    for work, seconds in _steps(setup, crowd, 60 * long):
        ours, peer = f"{long} minutes: {duration(seconds)}", f"{short}: {duration(small[work])}"
        yield Result(work, ours, peer, seconds / small[work], "times as long")


def _steps(setup: Setup, crowd: Crowd, seconds: float) -> Steps:
    yard = list(footage(crowd, [0] * _CAMERAS, seconds, _TRACK_S))
    vigil = [crowd.track(0, view, seconds) for view in range(_CAMERAS)]
    video, service = two_walkers(setup, seconds), setup.service()
    plant(service, "yard", yard)
    plant(service, "vigil", ((str(view), 0, [track]) for view, track in enumerate(vigil)), video)
    with setup.serving(service) as (_, http):
        finished(http, "/scenes/yard/people")
        person = finished(http, "/scenes/vigil/people")["items"][0]
        track = person["track_ids"][0]
        clip = http.get(f"/tracks/{track}?to_s=0").json()["clip_id"]
        ids = {"person": person["id"], "track": track, "clip": clip}
        answer = identify(http, track_id=track)["id"]
        yield from _timed(_first_uses(http, service, ids | {"answer": answer}))
        for address in _READS:
            read = partial(_send, http, "GET", address.format(**ids))
            yield f"`GET {address}`", median(seconds_of(read) for _ in range(3))
        for words in _COMMANDS:
            yield f"`crossview {words}`", seconds_of(partial(_run, service, words.format(**ids).split()))
        yield from _timed(_changes(http))
        # These come last, since they leave the workers busy.
        upload = ["upload", str(video), "--scene", "gate", "--no-wait"]
        yield "`crossview upload --no-wait`", seconds_of(partial(_run, service, upload))
        change = partial(_send, http, "PUT", "/scenes/vigil", json={"method": "paper"})
        yield "Changing a scene's method", seconds_of(change)

    placed = [Placed(Signature.of(each), camera, at_s) for camera, at_s, tracks in yard for each in tracks]
    pose = fuse([(vigil[0], 0)])
    yield from _timed(
        {
            "`inspect`": lambda: inspect(video),
            "`preview` of the last 10 s": lambda: preview(video, setup.cache / "cut.mp4", seconds - 10),
            "`find_people`": lambda: find_people(placed),
            "`to_trc` and `to_bvh`": lambda: (to_trc(pose), to_bvh(pose)),
        }
    )


def _first_uses(http: httpx.Client, service: Service, ids: dict[str, str]) -> dict[str, Callable[[], object]]:
    return {
        "Fusing a person's pose": lambda: finished(http, f"/people/{ids['person']}/pose?to_s=0"),
        "`/identify` by person": lambda: identify(http, person_id=ids["person"]),
        "`/identify` by search": lambda: identify(http, track_id=ids["track"], align="search"),
        "A clip's first play": partial(_send, http, "GET", f"/clips/{ids['clip']}/video"),
        "A report with excerpts": partial(_send, http, "GET", f"/identifications/{ids['answer']}/report"),
        "A backup": partial(_back_up, service),
    }


def _changes(http: httpx.Client) -> dict[str, Callable[[], object]]:
    clips = http.get("/clips?scene=yard&limit=3").json()["items"]
    one, other = (clip["tracks"][0]["id"] for clip in clips[1:])
    verdict = {"track_id": one, "other_track_id": other, "verdict": "reject"}

    def regrouped(method: str, address: str, **content: Any) -> None:
        _send(http, method, address, **content)
        finished(http, "/scenes/yard/people?limit=1")

    return {
        "A verdict, until people follow it": partial(regrouped, "POST", "/reviews", json=verdict),
        "Deleting a clip, until people follow": partial(regrouped, "DELETE", f"/clips/{clips[0]['id']}"),
        "Setting a clock, until people follow": partial(
            regrouped, "PUT", "/scenes/yard/cameras/1", json={"offset_s": 0.01}
        ),
        "Sync": lambda: finished(http, _send(http, "POST", "/scenes/vigil/sync").headers["location"]),
        "Deleting a scene": partial(_send, http, "DELETE", "/scenes/yard"),
    }


def _back_up(service: Service) -> None:
    data, backup = Path(service.environment["CROSSVIEW_DATA_DIR"]), service.folder / "backup"
    backup.mkdir()
    with closing(sqlite3.connect(data / "crossview.db")) as database:
        database.execute("VACUUM INTO ?", [str(backup / "crossview.db")])
    shutil.copytree(data / "videos", backup / "videos")


def _timed(works: dict[str, Callable[[], object]]) -> Steps:
    return ((name, seconds_of(work)) for name, work in works.items())


def _send(http: httpx.Client, method: str, address: str, **content: Any) -> httpx.Response:
    return http.request(method, address, **content).raise_for_status()


def _run(service: Service, words: list[str]) -> None:
    environment = service.environment | {"CROSSVIEW_URL": service.url, "CROSSVIEW_API_KEY": service.key}
    subprocess.run([*COMMAND, *words], env=environment, cwd=service.folder, capture_output=True, check=True)
