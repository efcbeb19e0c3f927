"""A few seconds of two tracks, side by side in one small video, so that they play in step anywhere."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import av
import cv2
import numpy as np

from app.storage import Storage
from crossview.arrays import Floats, Pixels
from crossview.errors import VideoError
from crossview.track import Track
from crossview.video import Source, Video

LONGEST_S = 4.0
_LEAST_OVERLAP_S = 0.3
_FPS = 15
_WIDTH, _HEIGHT, _GAP = 216, 320, 8  # of each side, and between them
_ROOM = 1.25  # picture over box
_STEADYING_S = np.linspace(-0.3, 0.3, 5)  # the framing is the mean over these times
_IN_VIEW_S = 0.2  # of a moment of the track
_BACKGROUND, _OUTLINE = (17, 21, 29), (255, 255, 255)


class Side(NamedTuple):
    """One track's part in an excerpt.

    Attributes:
        times_s: [N] in its clip, one for each frame of the excerpt.
        boxes: [N, 4] the person, with no size while they are out of view.
        framings: [N, 4] the boxes, steadied and with no gaps.
    """

    video_key: str
    times_s: Floats
    boxes: Floats
    framings: Floats


class Plan(NamedTuple):
    """`in_step` is whether both sides show the same instants."""

    sides: list[Side]
    in_step: bool


class Excerpt(NamedTuple):
    mp4: bytes
    still_jpeg: bytes


def plan_excerpt(video_keys: Sequence[str], one: Track, other: Track, shift_s: float) -> Plan:
    """Choose the middle of the time in which both are in view, or the middle of each if there is none.

    Args:
        shift_s: Added to a time of `one`, gives the same instant for `other`.
    """
    shared_s = one.times_s[_in_view(other, one.times_s + shift_s)]
    in_step = bool(len(shared_s) and np.ptp(shared_s) >= _LEAST_OVERLAP_S)
    moments_s = (shared_s, shared_s + shift_s) if in_step else (one.times_s, other.times_s)
    length_s = min(LONGEST_S, *(np.ptp(each) for each in moments_s))
    steps_s = np.arange(int(length_s * _FPS) + 1) / _FPS
    sides = []
    for key, track, own_s in zip(video_keys, (one, other), moments_s, strict=True):
        times_s = np.clip(own_s[len(own_s) // 2] - length_s / 2, own_s[0], own_s[-1] - length_s) + steps_s
        boxes = _boxes_at(track, times_s) * _in_view(track, times_s)[:, None]
        sides.append(Side(key, times_s, boxes, _boxes_at(track, times_s[:, None] + _STEADYING_S).mean(1)))
    return Plan(sides, in_step)


def _in_view(track: Track, times_s: Floats) -> np.ndarray:
    first, last = np.searchsorted(track.times_s, [times_s - _IN_VIEW_S, times_s + _IN_VIEW_S])
    return np.asarray((first < last) & (times_s >= track.start_s - 1e-3) & (times_s <= track.end_s + 1e-3))


def _boxes_at(track: Track, times_s: Floats) -> Floats:
    return np.stack([np.interp(times_s, track.times_s, column) for column in track.boxes.T], axis=-1)


def cut_excerpt(storage: Storage, plan: Plan) -> Excerpt:
    """This opens uploaded video, so call it in a sandbox."""
    with ExitStack() as opened:
        left, right = (
            list(_close_ups(opened.enter_context(storage.open(side.video_key)), side)) for side in plan.sides
        )
    gap = np.full((_HEIGHT, _GAP, 3), _BACKGROUND, np.uint8)
    images = [np.hstack([one, gap, other]) for one, other in zip(left, right, strict=True)]
    _, still = cv2.imencode(".jpg", images[len(images) // 2][..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
    return Excerpt(_encode(images), still.tobytes())


def _close_ups(source: Source, side: Side) -> Iterator[Pixels]:
    video = Video(source)
    half_frame_s = 0.5 / video.fps
    frames = video.frames(side.times_s[0] - half_frame_s, threads=1)
    if (frame := next(frames, None)) is None:
        raise VideoError(f"the video has no frame at {side.times_s[0]:.1f} s")
    for time_s, box, framing in zip(side.times_s, side.boxes, side.framings, strict=True):
        while frame.time_s < time_s - half_frame_s and (later := next(frames, None)):
            frame = later
        yield _close_up(frame.image, box, framing)


def _close_up(image: Pixels, box: Floats, framing: Floats) -> Pixels:
    size = np.array([_WIDTH, _HEIGHT])
    scale = float(np.min(size / (_ROOM * np.maximum(framing[2:], 1))))
    shift = size / 2 - scale * (framing[:2] + framing[2:] / 2)
    shrink = min(scale, 1)  # a warp that shrinks would alias
    small = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    warp = np.column_stack([np.eye(2) * scale / shrink, shift])
    picture = cv2.warpAffine(small, warp, (_WIDTH, _HEIGHT), borderValue=_BACKGROUND)
    if box[2:].all():
        corners = np.rint(scale * np.array([box[:2], box[:2] + box[2:]]) + shift).astype(int).tolist()
        cv2.rectangle(picture, corners[0], corners[1], _OUTLINE)
    return np.asarray(picture, np.uint8)


def _encode(images: Sequence[Pixels]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", _FPS, {"preset": "veryfast", "crf": "25"})
        stream.height, stream.width = images[0].shape[:2]
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()
