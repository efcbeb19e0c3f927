"""Large stored scenes, whose tracks are put in the service's database instead of being analysed."""

import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from crossview.track import Track
from lab.bench.crowd import Crowd
from lab.servers import Service

NOON = 1_777_636_800  # the Unix time at which the scenes begin
IN_VIEW = 2
_CLIP_S = 100

Planted = tuple[str, float, list[Track]]
"""A camera, the start of its clip, and the clip's tracks."""


def plant(service: Service, scene: str, clips: Iterable[Planted], video: Path | None = None) -> None:
    """Each clip gets a copy of `video`, if there is one."""
    command = [sys.executable, "-m", "tests.planting"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=service.environment) as planter:
        assert planter.stdin
        for camera, start_s, tracks in clips:
            pickle.dump((scene, camera, tracks, NOON + start_s, video), planter.stdin)
    if planter.returncode:
        raise RuntimeError("the tracks could not be planted")


def footage(
    crowd: Crowd, clock_errors_s: Sequence[float], seconds: float, track_s: float, in_view: int = IN_VIEW
) -> Iterator[Planted]:
    """Cameras that all see the same few people, who give way to new ones every `track_s`."""
    for start_s in np.arange(0, seconds, _CLIP_S).tolist():
        turns_s = np.arange(0, min(_CLIP_S, seconds - start_s), track_s).tolist()
        for view, error_s in enumerate(clock_errors_s):
            tracks = [
                crowd.track(round(start_s + at_s) * in_view + place, view, track_s, at_s)
                for at_s in turns_s
                for place in range(in_view)
            ]
            yield str(view), start_s + error_s, tracks
