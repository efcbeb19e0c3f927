"""A cardboard world with exact truth: textured figures before a wall, seen by a camera that pans."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import pytest

from crossview.models import Network, Runtime
from crossview.tracking.boxes import covered, intersection, overlap
from crossview.tracking.footage import Footage
from crossview.tracking.linking import link
from crossview.tracking.looks import load_looks
from crossview.tracking.paths import distinct_paths

FRAME = np.array([0.0, 0, 480, 270])


def texture(seed, height, width, colour, contrast):
    coarse = np.random.default_rng(seed).normal(size=(height // 8 + 2, width // 8 + 2, 1)).astype(np.float32)
    grain = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
    return (np.array(colour) + contrast * grain).clip(0, 255).astype(np.uint8)


@dataclass
class World:
    """`figures` are (colour, x by moment, top), from back to front. `pan` is the camera's x by moment."""

    looks: Network
    figures: list
    pan: np.ndarray

    def __post_init__(self):
        self.times_s = np.arange(len(self.pan)) / 15
        self.boxes = np.array([[[x, top, 40, 110] for x in xs - self.pan] for _, xs, top in self.figures])
        self.boxes = self.boxes.reshape(len(self.figures), len(self.pan), 4).round()
        wall = texture(0, 270, 1500, (130, 130, 130), 35)
        self.frames = [wall[:, 500 + round(x) : 980 + round(x)].copy() for x in self.pan]
        for seed, ((colour, _, _), boxes) in enumerate(zip(self.figures, self.boxes, strict=True), 1):
            figure = texture(seed, 110, 40, colour, 14)
            for frame, (left, top, _, _) in zip(self.frames, boxes, strict=True):
                shift = np.array([[1, 0, left], [0, 1, top]])
                cv2.warpAffine(figure, shift, (480, 270), frame, borderMode=cv2.BORDER_TRANSPARENT)

    def detect(self, frames):
        """Like a real detector, it misses whoever is mostly hidden or outside, and is a pixel or two out."""
        found = []
        for frame in frames:
            moment = next(index for index, known in enumerate(self.frames) if known is frame)
            boxes, noise = self.boxes[:, moment], np.random.default_rng(moment)
            rows = [
                [*intersection(box, FRAME) + noise.normal(0, 1, 4), 0.99]
                for index, box in enumerate(boxes)
                if covered(box, FRAME) > 0.6 and covered(box, boxes[index + 1 :]).sum() < 0.5
            ]
            found.append(np.reshape(rows, (-1, 5)))
        return found

    def footage(self):
        return Footage(self.times_s, self.frames, self.detect, self.looks)

    def tracked(self):
        return distinct_paths(link(self.footage()))

    def figure_in(self, person):
        """The figure that a person's paths follow, and their worst overlap with it."""
        moments, boxes = (np.concatenate([getattr(p, name) for p in person]) for name in ("moments", "boxes"))
        fits = overlap(intersection(self.boxes[:, moments], FRAME), boxes)
        figure = fits.mean(1).argmax()
        return figure, fits[figure].min()


@pytest.fixture(scope="session")
def world():
    return partial(World, load_looks(Runtime(threads=1)))
