"""BlazePose: 2D and 3D joints from one crop. Loading it needs no torch once it has been compiled."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crossview.arrays import Floats
from crossview.models.runtime import Network, Runtime
from crossview.models.weights import Weights, fingerprint, from_wheel
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH

if TYPE_CHECKING:
    from torch import nn

WEIGHTS = Weights(
    "pose_landmark_full.tflite",
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    partial(from_wheel, "mediapipe==0.10.21", "mediapipe/modules/pose_landmark/pose_landmark_full.tflite"),
)
SQUARE = 138
"""The side, in crop pixels, of the square that the network sees: 1.25 times a cropped person's height."""
MARGIN = ((SQUARE - CROP_WIDTH) // 2, (SQUARE - CROP_HEIGHT) // 2)
"""The black border that makes a crop square, left and above."""
HEATMAP_SIZE = 64


def load_blazepose(runtime: Runtime, heatmaps: bool = False) -> Network:
    """The network of `blazepose_module.BlazePose`, whose docstring gives its inputs and outputs."""

    def build() -> "nn.Module":
        from crossview.models.blazepose_module import BlazePose

        return BlazePose(WEIGHTS.fetch(runtime.models_dir), heatmaps)

    sources = [Path(__file__).with_stem(stem) for stem in ("blazepose", "blazepose_module", "tflite_module")]
    example = np.zeros((1, CROP_HEIGHT, CROP_WIDTH, 3), np.uint8)
    name = "blazepose-heatmaps" if heatmaps else "blazepose"
    return runtime.load(name, build, (example,), key=fingerprint(*sources))


def heatmap_to_crop(cells: Floats) -> Floats:
    """Crop pixels [..., 2] of heat-map positions (column, row), whole at the centre of a cell."""
    return np.asarray(cells * np.float32(SQUARE / HEATMAP_SIZE) - np.array(MARGIN, np.float32))


def crop_to_heatmap(points: Floats) -> Floats:
    """The inverse of `heatmap_to_crop`."""
    return np.asarray((points + np.array(MARGIN, np.float32)) * np.float32(HEATMAP_SIZE / SQUARE))
