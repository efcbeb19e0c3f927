"""Hand-made appearance features: colour and local binary patterns (LBP) in horizontal stripes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crossview.arrays import Ints, Pixels
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH

STRIPES = 6
_COLOUR_BINS, _PATTERN_BINS = 8, 9
COLOUR_TEXTURE_SIZE = STRIPES * (4 * _COLOUR_BINS + _PATTERN_BINS)

# Every second pixel of the middle of the crop, where the person is.
_ROWS, _COLUMNS = slice(10, 118, 2), slice(18, 46, 2)
_LAB_RANGE = np.array([[0, 108, 104], [208, 156, 160]], np.float32)  # clothes are rarely vivid
_NEIGHBOURS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def colour_texture(images: Pixels) -> NDArray[np.float16]:
    """Square-rooted histograms [T, COLOUR_TEXTURE_SIZE] of crops [T, 128, 64, 3].

    Each stripe has L, a, b, saturation and the rotation-invariant LBP count of brighter neighbours.
    """
    strip = images.reshape(-1, CROP_WIDTH, 3)
    grey = cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY).reshape(-1, CROP_HEIGHT, CROP_WIDTH)
    middle = np.ascontiguousarray(images[:, _ROWS, _COLUMNS])
    lab, hsv = (
        cv2.cvtColor(middle.reshape(-1, 1, 3), space).reshape(middle.shape)
        for space in (cv2.COLOR_RGB2Lab, cv2.COLOR_RGB2HSV)
    )
    shares = [*np.moveaxis((lab - _LAB_RANGE[0]) / np.ptp(_LAB_RANGE, axis=0), -1, 0), hsv[..., 1] / 256]
    colours = [np.clip(share * _COLOUR_BINS, 0, _COLOUR_BINS - 1).astype(np.intp) for share in shares]
    centre = grey[:, _ROWS, _COLUMNS].astype(np.int16) + 2  # so that noise on plain cloth is no pattern
    patterns = np.sum([np.roll(grey, shift, (1, 2))[:, _ROWS, _COLUMNS] > centre for shift in _NEIGHBOURS], 0)
    histograms = [_histograms(colour, _COLOUR_BINS) for colour in colours]
    return np.asarray(np.sqrt(np.hstack([*histograms, _histograms(patterns, _PATTERN_BINS)])), np.float16)


def _histograms(values: Ints, bins: int) -> NDArray[np.float64]:
    stripes = values.reshape(len(values) * STRIPES, -1)
    counts = np.bincount(
        (stripes + bins * np.arange(len(stripes))[:, None]).ravel(), minlength=len(stripes) * bins
    )
    return np.asarray(counts.reshape(len(values), -1) / stripes.shape[1], np.float64)
