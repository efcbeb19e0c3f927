"""What one camera's frame says of a pose: CP-SIFT as a bag of words, and the paper's two baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import cv2
import numpy as np
from scipy.special import softmax
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics.pairwise import euclidean_distances

from crossview.arrays import Floats, Pixels
from crossview.multiview.regression.table import RigError
from crossview.vectors import directions

Feature = Literal["cp-sift", "sift", "raw"]

WINDOW = (96, 128)  # width, height
WORDS = 60
_FOREGROUND = 20  # grey levels between a pixel and the background, in its most changed channel
_LEAST_AREA = 0.002  # of the frame
_CORNERS = 100
_ORIENTATIONS, _CELL_PX = 9, 8
_CELLS = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]) * _CELL_PX
_POSITION_PX = 32  # moving this far changes a descriptor about as much as an unrelated patch does
_RAW = (24, 32)
_CODEBOOK_WINDOWS = 500


def person_window(image: Pixels, background: Pixels) -> Pixels | None:
    """The grey window [128, 96] around what differs from the background, black elsewhere. None if nothing."""
    red, green, blue = cv2.split(cv2.absdiff(image, background))
    changed = cv2.medianBlur((cv2.max(cv2.max(red, green), blue) > _FOREGROUND).astype(np.uint8), 3)
    # Clothes that match the wall cut a body into pieces, so those that nearly touch count as one.
    joined = cv2.dilate(changed, np.ones((len(image) // 60 * 2 + 1,) * 2, np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < _LEAST_AREA * changed.size:
        return None
    left, top, width, height = cv2.boundingRect(largest)
    box = np.s_[top : top + height, left : left + width]
    # The person's greys start well above zero, so that dark clothes still have an outline.
    grey = cv2.convertScaleAbs(cv2.cvtColor(image[box], cv2.COLOR_RGB2GRAY), alpha=0.75, beta=63)
    return np.asarray(cv2.resize(grey * changed[box], WINDOW, interpolation=cv2.INTER_AREA), np.uint8)


def harris_corners(window: Pixels) -> Floats:
    """The x and y [N, 2] of a window's strongest corners."""
    found = cv2.goodFeaturesToTrack(window, _CORNERS, 1e-4, 3, blockSize=3, useHarrisDetector=True)
    return np.zeros((0, 2), np.float32) if found is None else np.asarray(found, np.float32).reshape(-1, 2)


def sift(window: Pixels, points: Floats) -> Floats:
    """[N, 81] at points [N, 2]: nine cells, each a histogram of nine gradient directions."""
    padded = np.pad(window, _CELL_PX).astype(np.float32)
    strength, angle = cv2.cartToPolar(cv2.Sobel(padded, -1, 1, 0), cv2.Sobel(padded, -1, 0, 1))
    x, y = np.moveaxis(points.astype(int)[:, None] + _CELLS + _CELL_PX, -1, 0)
    tent = np.bartlett(2 * _CELL_PX + 1)  # a gradient is shared between the nearest cells and directions
    direction = angle * np.float32(_ORIENTATIONS / (2 * np.pi))
    histograms = []
    for orientation in range(_ORIENTATIONS):
        away = np.abs(direction - orientation)
        share = np.maximum(1 - np.minimum(away, _ORIENTATIONS - away), 0)
        histograms.append(cv2.sepFilter2D(strength * share, -1, tent, tent)[y, x])
    descriptors = np.stack(histograms, axis=-1).reshape(len(points), len(_CELLS) * _ORIENTATIONS)
    return directions(np.minimum(directions(descriptors), 0.2))  # Lowe's cap, against a few strong edges


def describe(window: Pixels, feature: Feature) -> Floats:
    """A descriptor at each corner: [N, 81] for `sift`, and [N, 83] with u and v first for `cp-sift`."""
    points = harris_corners(window)
    descriptors = sift(window, points)
    if feature == "sift":
        return descriptors
    return np.hstack([(points - points.sum(0) / max(len(points), 1)) / _POSITION_PX, descriptors])


def soft_votes(descriptors: Floats, words: Floats, softness: float) -> Floats:
    """The bag of words [K]: each descriptor [N, D] shares one vote among words [K, D] by its distances."""
    if not len(descriptors):
        return np.zeros(len(words))
    squared = euclidean_distances(descriptors, words, squared=True)
    return np.asarray(softmax(-squared / softness, axis=1).mean(0))


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns a window into one vector.

    Attributes:
        words: [60, D] the codebook. Raw pixels need none.
        softness: The squared distance by which a word must be further off to get 1/e of the vote.
    """

    feature: Feature
    words: Floats
    softness: float

    @classmethod
    def learn(cls, windows: Sequence[Pixels], feature: Feature) -> Self:
        if feature == "raw":
            return cls(feature, np.zeros((0, 0)), 0.0)
        some = np.random.default_rng(0).permutation(len(windows))[:_CODEBOOK_WINDOWS]
        descriptors = np.concatenate([describe(windows[index], feature) for index in some])
        if len(descriptors) <= WORDS:
            raise RigError("the person shows too few corners to learn a codebook from")
        clusters = MiniBatchKMeans(WORDS, n_init=1, random_state=0).fit(descriptors)
        return cls(feature, clusters.cluster_centers_, clusters.inertia_ / len(descriptors) / 2)

    def encode(self, window: Pixels | None) -> Floats:
        """[60], or [768] of raw pixels. With nobody in view it is zero."""
        window = np.zeros(WINDOW[::-1], np.uint8) if window is None else window
        if self.feature == "raw":
            return np.asarray(cv2.resize(window, _RAW, interpolation=cv2.INTER_AREA).ravel() / 255)
        return soft_votes(describe(window, self.feature), self.words, self.softness)
