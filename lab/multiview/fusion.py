"""The service's fusion on the rig's test takes, which it sees as ordinary clips with no calibration."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from crossview.analysis import Analyser
from crossview.arrays import Floats
from crossview.filenames import videos_in
from crossview.multiview import fuse
from crossview.multiview.regression.table import POSES_FILE, read_poses
from crossview.track import Track
from lab.mocap import FPS
from lab.multiview.measures import sequence_error_mm
from lab.multiview.rig import CAMERAS, OCCLUDED


def subject_tracks(analyser: Analyser, video: Path) -> list[Track]:
    """The tracks of whoever fills most of a video: the largest, and any that take over from it."""
    chosen: list[Track] = []
    for track in sorted(analyser.analyse(video), key=lambda track: -track.boxes[:, 3].sum()):
        if all(track.start_s > other.end_s or track.end_s < other.start_s for other in chosen):
            chosen.append(track)
    return chosen


def fused_error_mm(views: Iterable[Sequence[Track]], truth: Floats, fps: float) -> float:
    return sequence_error_mm(fuse([(track, 0.0) for tracks in views for track in tracks]), truth, fps)


def errors_by_views(views: Mapping[str, Sequence[Track]], truth: Floats, fps: float) -> dict[str, float]:
    """For each number of views, the mean error over every choice of that many."""
    return {
        f"{count} view{'s' * (count > 1)}": float(
            np.mean([fused_error_mm(chosen, truth, fps) for chosen in combinations(views.values(), count)])
        )
        for count in range(1, len(views) + 1)
    }


def fusion_errors(analyser: Analyser, take: Path) -> dict[str, float]:
    """A test take's errors in millimetres, by the views used."""
    truth = read_poses(take / POSES_FILE)
    views = {camera: subject_tracks(analyser, take / f"{camera}.mp4") for camera in CAMERAS}
    occluded = [subject_tracks(analyser, video) for video in videos_in(take / OCCLUDED)]
    with_occluded = fused_error_mm([*views.values(), *occluded], truth, FPS)
    return errors_by_views(views, truth, FPS) | {"3 views and the occluded one": with_occluded}
