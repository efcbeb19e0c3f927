"""A video to its tracks: read a piece, find the people, describe them, and join the pieces."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Literal

import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.methods import DEFAULT_METHOD, Method, MethodName, load_method
from crossview.models import Network, Runtime
from crossview.models.blazepose import load_blazepose
from crossview.models.detector import DEFAULT_DETECTOR, Detector, DetectorName, DetrDetector
from crossview.track import Track
from crossview.tracking.cropped import is_person_shaped, main_person, shows_someone, whole_frames
from crossview.tracking.crops import Crops
from crossview.tracking.looks import load_looks
from crossview.tracking.stitching import as_one, by_boxes, join_pieces
from crossview.tracking.wide import everyone
from crossview.video import Source, Video

Framing = Literal["wide", "person"]
"""`wide` finds everyone. `person` says that the clip shows one person, and gives one track or none."""
Span = tuple[float, float]
"""Seconds from a clip's first frame: a start, and an end that is not included."""

PIECE_S = 8.0
_MARGIN_S = 0.35  # read on each side of a piece, so that neighbours share some moments
_PIXELS = 1280 * 720  # a piece's frames are held at no more than this
_GAP_STEPS = 4.5  # usual steps between two moments, beyond which no flow can be measured


class Analyser:
    """Finds and describes people. The method loads now, and the detector when it is first needed.

    Args:
        method: A method's name, or one already loaded.
        runtime: Where the networks run. By default, on the best device there is.
        detector: A detector's name, or any function that does a detector's job.
    """

    def __init__(
        self,
        method: MethodName | Method = DEFAULT_METHOD,
        runtime: Runtime | None = None,
        detector: DetectorName | Detector = DEFAULT_DETECTOR,
    ) -> None:
        self.runtime = runtime or Runtime()
        self.method = load_method(method, self.runtime) if isinstance(method, str) else method
        self._blazepose: Network = load_blazepose(self.runtime)
        self._detector_choice = detector

    @cached_property
    def detector(self) -> Detector:
        """Pass it to another Analyser to share it."""
        choice = self._detector_choice
        return DetrDetector(choice, self.runtime) if isinstance(choice, str) else choice

    @cached_property
    def _looks(self) -> Network:
        return load_looks(self.runtime)

    def analyse(
        self, source: Source, framing: Framing = "wide", progress: Callable[[float], None] | None = None
    ) -> list[Track]:
        """A whole clip's tracks, by their start. `progress` is told the share done after each piece."""
        video = Video(source)
        spans = pieces(video.duration_s(), framing)

        def analysed() -> Iterator[list[Track]]:
            for done, span in enumerate(spans, 1):
                yield self._piece(video, span, framing)
                if progress:
                    progress(done / len(spans))

        return stitch(analysed(), framing)

    def analyse_piece(self, source: Source, span: Span, framing: Framing = "wide") -> list[Track]:
        """The tracks of one of `pieces`, which depend on no other piece."""
        return self._piece(Video(source), span, framing)

    def _piece(self, video: Video, span: Span, framing: Framing) -> list[Track]:
        size, full = video.picture.size_within(_PIXELS), np.array([video.picture.width, video.picture.height])
        moments = list(video.frames(*span, size=size, sampled=True, threads=self.runtime.threads))
        if not moments:
            return []
        times_s = np.array([moment.time_s for moment in moments])
        frames = [moment.image for moment in moments]
        people = self._people(times_s, frames, framing, is_person_shaped(*full))
        whole = whole_frames(times_s, frames) if framing == "person" and not people else None
        del moments, frames  # they are most of a worker's memory
        if whole is None:
            return self._described(people, size, full)
        tracks = self._described([[whole]], size, full)
        return tracks if shows_someone(whole.images, tracks[0], self._blazepose) else []

    def _people(
        self, times_s: Floats, frames: list[Pixels], framing: Framing, cropped: bool
    ) -> list[list[Crops]]:
        """For each person whom the detector finds, the crops of each stretch that they are in view."""
        if framing == "person" and cropped:
            return []
        found = everyone(times_s, frames, self.detector, self._looks, self._blazepose)
        return [main_person(found, frames[0].shape[1::-1])] if found and framing == "person" else found

    def _described(self, people: list[list[Crops]], size: tuple[int, int], full: Floats) -> list[Track]:
        """A track for each person, in the pixels of the full frame and not of the `size` that was read."""
        scale = np.tile(full / size, 2)
        people = [[part for crops in person for part in _unbroken(crops, scale)] for person in people]
        described = iter(self.method.describe([crops for person in people for crops in person]))
        tracks = [Track.concatenate(list(islice(described, len(person)))) for person in people]
        return [_within_frame(track, full) for track in tracks]


def pieces(duration_s: float, framing: Framing = "wide") -> list[Span]:
    """Overlapping spans of equal length that cover a clip. Each takes a few seconds to analyse."""
    _check(framing)
    edges = np.linspace(0, duration_s, max(math.ceil(duration_s / PIECE_S), 1) + 1).tolist()
    return [(max(start - _MARGIN_S, 0), end + _MARGIN_S) for start, end in pairwise(edges)]


def stitch(analysed: Iterable[Sequence[Track]], framing: Framing = "wide") -> list[Track]:
    """A clip's tracks, by their start, from those of each of its pieces in order. It needs no model."""
    _check(framing)
    return join_pieces(analysed, by_boxes if framing == "wide" else as_one)


def _check(framing: str) -> None:
    if framing not in ("wide", "person"):
        raise ValueError(f"framing must be wide or person, not {framing!r}")


def _unbroken(crops: Crops, scale: Floats) -> list[Crops]:
    """The crops in the full frame's pixels, split where the video itself has a gap."""
    steps_s = np.diff(crops.times_s)
    breaks = np.flatnonzero(steps_s > _GAP_STEPS * np.median(steps_s if len(steps_s) else 0)) + 1
    boxes, windows = ((part * scale).astype(np.float32) for part in (crops.boxes, crops.windows))
    return list(
        map(Crops, *(np.split(part, breaks) for part in (crops.times_s, boxes, windows, crops.images)))
    )


def _within_frame(track: Track, size: Floats) -> Track:
    """A joint that falls outside the frame was guessed, not seen."""
    inside = ((track.keypoints >= 0) & (track.keypoints <= size)).all(-1)
    return replace(track, confidence=track.confidence * inside)
