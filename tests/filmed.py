"""Planted clips that also have a video, in which the picture tells the true time."""

import io
from collections.abc import Sequence
from functools import cache

import av
import numpy as np

from app.tables import Clip
from crossview.track import Track
from tests.running import Json, Running

GREEN_PER_S = 20


@cache
def _video(duration_s: float, start_s: float, box: tuple[int, ...]) -> bytes:
    """In a codec that no browser plays. Green rises with the true time, and the box is red as well."""
    file, (left, top, width, height) = io.BytesIO(), box
    with av.open(file, "w", format="mp4") as output:
        stream = output.add_stream("mpeg4", 5, {"qmax": "2"}, width=1280, height=720)
        picture = np.zeros((720, 1280, 3), np.uint8)
        picture[top : top + height, left : left + width, 0] = 200
        for index in range(round(5 * duration_s)):
            picture[..., 1] = round(GREEN_PER_S * (start_s + index / 5)) % 240
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    return file.getvalue()


def film(
    running: Running,
    scene: str,
    camera: str,
    tracks: Sequence[Track],
    start_s: float = 0,
    duration_s: float = 4,
    filename: str = "filmed.mp4",
) -> Json:
    """Like `Running.plant`. The video marks where the first track is."""
    clip = running.plant(scene, camera, tracks, start_s, duration_s)
    box = tuple(map(int, tracks[0].boxes[0]))
    with running.inside.db.write() as session:
        row = session.get_one(Clip, clip["id"])
        row.filename = filename
    with running.inside.spool.new_file() as path:
        path.write_bytes(_video(duration_s, start_s % (240 / GREEN_PER_S), box))
        running.inside.storage.put(row.video_key, path)
    return clip
