"""The rows that ask about large stored scenes, through HTTP. The tracks are planted, not analysed."""

from collections.abc import Iterator
from functools import partial

import httpx
import numpy as np

from lab.bench.crowd import Crowd
from lab.bench.measure import MemoryWatch, Result, Setup, duration, finished, identify, seconds_of
from lab.bench.planted import IN_VIEW, footage, plant
from lab.servers import Service

_CROWDED = 12


def _query_times_s(http: httpx.Client, count: int, align: str) -> list[float]:
    """Of tracks from anywhere in the first camera, none asked for twice."""
    page, rng = http.get("/clips", params={"scene": "bench", "camera": "0"}).json(), np.random.default_rng(0)
    clips = page["items"]
    while page["next"]:
        clips += (page := http.get(page["next"]).json())["items"]
    chosen = rng.choice([track["id"] for clip in clips for track in clip["tracks"]], count, replace=False)
    return [seconds_of(partial(identify, http, track_id=str(track), align=align)) for track in chosen]


def by_clock(setup: Setup) -> Iterator[Result]:
    crowd, sizes, p95_s = Crowd(setup), (100, 1000) if setup.small else (1000, 100_000), []
    for size in sizes:
        with Service(workers=0) as service, service.client() as http:
            plant(service, "bench", footage(crowd, [0, 0], size / IN_VIEW, track_s=2))
            p95_s.append(float(np.percentile(_query_times_s(http, 20 if setup.small else 300, "clock"), 95)))
    work, peer = (
        f"`/identify` by clock, {sizes[1]:,} tracks, p95",
        f"{sizes[0]:,} tracks: {duration(p95_s[0])}",
    )
    yield Result(work, duration(p95_s[1]), peer, p95_s[1] / p95_s[0], "times as long", at_most=1.5)


def in_a_crowd(setup: Setup) -> Iterator[Result]:
    crowd, seconds, typical_s = Crowd(setup), 40 if setup.small else 300, []
    for in_view in (IN_VIEW, _CROWDED):
        with Service(workers=0) as service, service.client() as http:
            plant(service, "bench", footage(crowd, [0] * 4, seconds, track_s=10, in_view=in_view))
            typical_s.append(float(np.median(_query_times_s(http, seconds // 10, "clock"))))
    work = f"`/identify` by clock, 4 cameras with {_CROWDED} people in view, median"
    peer = f"{IN_VIEW} people: {duration(typical_s[0])}"
    yield Result(work, duration(typical_s[1]), peer, typical_s[1] / typical_s[0], "times as long")


def by_start_and_search(setup: Setup) -> Iterator[Result]:
    crowd, size = Crowd(setup), 200 if setup.small else 10_000
    with Service(workers=0) as service, service.client() as http, MemoryWatch(service) as memory:
        plant(service, "bench", [("0", 0, [crowd.track(person, 0, 4) for person in range(11)])])
        batches = np.arange(size).reshape(-1, 100).tolist()
        plant(
            service, "bench", (("1", 0, [crowd.track(person, 1, 4) for person in batch]) for batch in batches)
        )
        for align in ("start", "search"):
            first_s, *later_s = _query_times_s(http, 11, align)
            work = f"`/identify` by {align}, {size:,} tracks, median"
            yield Result(
                work, "", f"the first query: {duration(first_s)}", 1000 * float(np.median(later_s)), "ms"
            )
    yield Result("The API's peak memory in that, feature cache included", "", "", memory.api_mb, "MB")


def people_and_sync(setup: Setup) -> Iterator[Result]:
    crowd, times_s = Crowd(setup), []
    errors_s = np.random.default_rng(0).uniform(-2, 2, 3 if setup.small else 8).tolist()
    minutes = (0.5, 2) if setup.small else (6, 60)
    for length in minutes:
        plant(service := setup.service(), "bench", footage(crowd, errors_s, 60 * length, track_s=20))
        with service, service.client() as http:
            times_s.append(seconds_of(partial(_sync_and_link, http, errors_s)))
    work = f"Sync, then people: {len(errors_s)} cameras, {IN_VIEW} people in view, {minutes[1]} minutes"
    peer = f"{minutes[0]} minutes: {duration(times_s[0])}"
    yield Result(work, duration(times_s[1]), peer, times_s[1] / times_s[0], "times as long", at_most=12)


def _sync_and_link(http: httpx.Client, errors_s: list[float]) -> None:
    cameras = finished(http, http.post("/scenes/bench/sync").headers["location"])["cameras"]
    finished(http, "/scenes/bench/people?limit=1")
    if np.ptp([camera["offset_s"] + errors_s[int(camera["name"])] for camera in cameras]) > 0.1:
        raise RuntimeError(f"sync did not find the clocks: {cameras}")
