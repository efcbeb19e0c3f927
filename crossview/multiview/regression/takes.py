"""A rig's recordings. A take is a folder with one video for each camera, named after it."""

from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from crossview.arrays import Pixels
from crossview.errors import VideoError
from crossview.filenames import videos_in
from crossview.multiview.regression.features import person_window
from crossview.multiview.regression.table import RigError
from crossview.video import Frame, frames

_BACKGROUND_FRAMES = 15


def find_views(folder: Path) -> dict[str, Path]:
    """Each camera's video, in the order of their names."""
    views: dict[str, Path] = {}
    for path in videos_in(folder):
        if views.setdefault(path.stem, path) != path:
            raise RigError(f"{folder} has two videos of the camera {path.stem}")
    if not views:
        raise RigError(f"{folder} has no videos")
    return views


def read_backgrounds(folder: Path) -> dict[str, Pixels]:
    """Each camera's picture of the empty room: the median of its video's first frames."""
    return {
        camera: np.median([frame.image for frame in islice(_frames(path), _BACKGROUND_FRAMES)], 0).astype(
            np.uint8
        )
        for camera, path in find_views(folder).items()
    }


def read_windows(
    take: Path, backgrounds: Mapping[str, Pixels]
) -> Iterator[tuple[float, list[Pixels | None]]]:
    """For each frame, the first camera's time and every camera's window on the person."""
    views = find_views(take)
    if views.keys() != backgrounds.keys():
        raise RigError(
            f"the rig has {len(backgrounds)} views ({', '.join(backgrounds)}), "
            f"but {take} has {len(views)} ({', '.join(views)})"
        )
    for count, moment in enumerate(zip_longest(*(_frames(views[camera]) for camera in backgrounds))):
        windows = []
        for (camera, background), frame in zip(backgrounds.items(), moment, strict=True):
            if frame is None:
                raise RigError(f"{views[camera]} ends after {count} frames, before the take's other views")
            if frame.image.shape != background.shape:
                height, width, _ = background.shape
                raise RigError(f"{views[camera]} is not {width}x{height}, as the camera's background is")
            windows.append(person_window(frame.image, background))
        yield moment[0].time_s, windows


def _frames(path: Path) -> Iterator[Frame]:
    try:
        yield from frames(path)
    except (VideoError, OSError) as error:
        raise RigError(f"{path}: {error}") from error
