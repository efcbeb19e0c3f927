"""The rows that analyse video, through HTTP."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx

from crossview.filenames import videos_in
from crossview.video import inspect, preview
from lab.bench.footage import two_walkers, wide_1080p
from lab.bench.measure import MemoryWatch, Result, Setup, duration, finished, identify, seconds_of, upload
from lab.bench.peers import MEDIAPIPE, decode, mediapipe_seconds
from lab.servers import wait_until


def cropped_clips(setup: Setup) -> Iterator[Result]:
    videos = list(islice(cycle(videos_in(setup.pairs)), 4 if setup.small else 100))
    peer_s, frames = mediapipe_seconds(setup, videos)
    with setup.serving() as (_, http):

        def upload_and_ask() -> None:
            # A camera each, so that a video that comes round again is a new clip.
            clips = [upload(http, video, "bench", str(index), "person") for index, video in enumerate(videos)]
            if finished(http, "/scenes/bench")["clips"]["ready"] != len(videos):
                raise RuntimeError("some clips failed")
            identify(http, track_id=finished(http, f"/clips/{clips[0]}")["tracks"][0]["id"], align="start")

        ours_s = seconds_of(upload_and_ask)
    work = f"{len(videos)} cropped clips ({frames:,} frames), from upload to an answered query"
    peer = f"MediaPipe Pose {MEDIAPIPE}: {duration(peer_s)}"
    yield Result(work, duration(ours_s), peer, peer_s / ours_s, "times as fast", at_least=4)


def wide_video(setup: Setup) -> Iterator[Result]:
    video = setup.wide or wide_1080p(setup, 2 if setup.small else 60)
    info, peer_s = inspect(video), seconds_of(lambda: decode(video))
    with setup.serving() as (service, http), MemoryWatch(service) as memory:
        ours_s = seconds_of(partial(_analyse, http, video))
    megabits = video.stat().st_size * 8e-6 / info.duration_s
    work = (
        f"{info.duration_s:.0f} s of wide {info.height}p{info.fps:.0f} at {megabits:.0f} Mbit/s, with upload"
    )
    peer = f"decoding alone: {duration(peer_s)}"
    yield Result(work, duration(ours_s), peer, ours_s / peer_s, "times as long", at_most=4)
    yield Result("A worker's peak memory in that", "", "", memory.worker_mb, "MB", at_most=2000)
    yield Result("The API's peak memory in that", "", "", memory.api_mb, "MB", at_most=300)


def probe_under_load(setup: Setup) -> Iterator[Result]:
    probe, repeats = setup.cache / "probe.mp4", 1 if setup.small else 7
    preview(setup.scene / "b.mp4", probe, 0, 4)
    long = wide_1080p(setup, 60 if setup.small else 300)
    with setup.serving() as (_, http):

        def typical_s() -> float:
            return median(seconds_of(lambda: identify(http, probe, scene="bench")) for _ in range(repeats))

        _analyse(http, setup.scene / "a.mp4")
        idle_s = typical_s()
        clip = f"/clips/{upload(http, long, 'load', 'a')}"
        wait_until(lambda: http.get(clip).json()["progress"] > 0)
        busy_s = typical_s()
        if http.get(clip).json()["status"] != "processing":
            raise RuntimeError("the long clip ended before the probes did")
    work = "A 4 s wide probe through `/identify`, during a long clip's analysis"
    yield Result(
        work, duration(busy_s), f"idle: {duration(idle_s)}", busy_s / idle_s, "times as long", at_most=2.5
    )


def long_clip(setup: Setup) -> Iterator[Result]:
    short, long = minutes = (0.3, 0.6) if setup.small else (3, 30)
    measured = []
    for length in minutes:  # a new service for each, so that its peak is its own
        video = two_walkers(setup, 60 * length)
        with setup.serving() as (service, http), MemoryWatch(service) as memory:
            seconds = seconds_of(partial(_analyse, http, video))
        measured.append((seconds, memory.worker_mb))
    (short_s, short_mb), (long_s, long_mb) = measured
    work, peer = (
        f"{long} minutes of two people at 10 fps, with upload",
        f"{short} minutes: {duration(short_s)}",
    )
    yield Result(work, duration(long_s), peer, long_s / short_s, "times as long", at_most=12)
    work, peer = "A worker's peak memory in that", f"{short} minutes: {short_mb:,.0f} MB"
    yield Result(work, f"{long_mb:,.0f} MB", peer, long_mb / short_mb, "times as much", at_most=1.2)


def _analyse(http: httpx.Client, video: Path) -> None:
    if not finished(http, f"/clips/{upload(http, video, 'bench', 'a')}")["tracks"]:
        raise RuntimeError(f"nobody was found in {video}")
