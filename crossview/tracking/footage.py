"""A few seconds of video with its people found on key frames and followed between them."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from crossview.arrays import Floats, Pixels
from crossview.models import Network
from crossview.models.detector import Detector
from crossview.tracking.boxes import around, centres, grid, overlap
from crossview.tracking.camera import CameraMotion
from crossview.tracking.sightings import SURE, Sightings, hidden

_KEY_EVERY_S = 0.55
_KEYS_A_SECOND = 4.5  # at most, with up to four people in view
_KEYS_FOR_EACH_MORE = 1
_GREY_PIXELS = 640 * 360
_ACROSS, _DOWN = np.linspace(0.3, 0.7, 3), np.linspace(0.1, 0.55, 5)  # head and torso, which do not swing


class Footage:
    """Frames [H, W, 3] at their times. The detector runs twice a second, and more where following fails.

    Attributes:
        keys: The sightings of each key frame, by its index among the moments, in order.
    """

    def __init__(self, times_s: Floats, frames: Sequence[Pixels], detector: Detector, looks: Network) -> None:
        self.times_s, self.frames = times_s, frames
        self._detector, self._looks = detector, looks
        height, width, _ = frames[0].shape
        self.size = np.array([width, height], np.float64)
        shrunk = np.maximum(self.size * min(math.sqrt(_GREY_PIXELS / (width * height)), 1), 1).round()
        self._to_grey = shrunk / self.size
        self.greys = [_grey(frame, shrunk.astype(int).tolist()) for frame in frames]
        self.keys: dict[int, Sightings] = {}
        self._trails: dict[tuple[int, int], Floats] = {}

        length_s = float(times_s[-1] - times_s[0])
        evenly = np.linspace(0, len(frames) - 1, math.ceil(length_s / _KEY_EVERY_S) + 1)
        self._detect(sorted(set(evenly.round().astype(int).tolist())))
        nearest = (min(self.keys, key=lambda key: abs(key - moment)) for moment in range(len(frames)))
        self.camera = CameraMotion(self.greys, [self.keys[key].boxes for key in nearest], (width, height))
        people = np.mean([(seen.scores >= SURE).sum() for seen in self.keys.values()])
        most = round(length_s * (_KEYS_A_SECOND + _KEYS_FOR_EACH_MORE * max(float(people) - 4, 0)))
        while more := self._wanted_keys()[: max(most - len(self.keys), 0)]:
            self._detect(more)

    def followed(self, key: int, moment: int) -> Floats:
        """The boxes [K, 4] of a key frame's people at another moment, moved by optical flow."""
        if moment == key:
            return self.keys[key].boxes
        if (key, moment) not in self._trails:
            previous = moment - 1 if moment > key else moment + 1
            self._trails[key, moment] = self._follow(self.followed(key, previous), previous, moment)
        return self._trails[key, moment]

    def agreement(self, key: int, later: int) -> Floats:
        """The overlaps [K, L] of two key frames' people when both are followed to the moment midway."""
        middle = (key + later) // 2
        return overlap(self.followed(key, middle)[:, None], self.followed(later, middle))

    def _detect(self, moments: list[int]) -> None:
        found = self._detector([self.frames[moment] for moment in moments])
        for moment, detections in zip(moments, found, strict=True):
            self.keys[moment] = Sightings.of(self.frames[moment], detections, self._looks)
        self.keys = dict(sorted(self.keys.items()))

    def _wanted_keys(self) -> list[int]:
        """The middles of the stretches where someone is lost or could be mistaken, worst first."""
        needs = {}
        for key, later in pairwise(self.keys):
            length_s = self.times_s[later] - self.times_s[key]
            if later - key > 1 and (doubts := self._doubts(key, later)):
                needs[(key + later) // 2] = length_s * math.sqrt(doubts)
        return sorted(needs, key=lambda moment: -needs[moment])

    def _doubts(self, key: int, later: int) -> int:
        fits = self.agreement(key, later)
        rows, columns = linear_sum_assignment(fits, maximize=True)
        others = fits.copy()
        others[rows, columns] = 0
        rivals = np.maximum(others.max(1, initial=0)[rows], others.max(0, initial=0)[columns])
        clear = fits[rows, columns] > np.maximum(0.55, rivals + 0.4)
        before, after = self.keys[key].scores >= SURE, self.keys[later].scores >= SURE
        return int(np.delete(before, rows[clear]).sum() + np.delete(after, columns[clear]).sum())

    def _follow(self, boxes: Floats, start: int, stop: int) -> Floats:
        if not len(boxes):
            return boxes
        points = grid(boxes, _ACROSS, _DOWN).reshape(len(boxes), -1, 2)
        guesses = self.camera.carry(points, start, stop)
        before, after = (
            (part * self._to_grey).reshape(-1, 2).astype(np.float32) for part in (points, guesses)
        )
        landed, found, _ = cv2.calcOpticalFlowPyrLK(
            self.greys[start], self.greys[stop], before, after, None, None, (9, 9), 2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )  # fmt: skip
        shifts = landed.reshape(points.shape) / self._to_grey - points
        usable = found.reshape(points.shape[:2]).astype(bool) & ~hidden(points, boxes)
        moves = [
            np.median(own[good] if good.sum() >= 3 else background, axis=0)
            for own, good, background in zip(shifts, usable, guesses - points, strict=True)
        ]
        return around(centres(boxes) + moves, boxes[:, 2:])


def _grey(frame: Pixels, size: list[int]) -> Pixels:
    return np.asarray(cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA))
