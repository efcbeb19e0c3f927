"""Finding people in whole frames. DETR's box format and classes stop here."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import cv2
import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.models.runtime import Runtime
from crossview.models.weights import Weights, fingerprint, from_hub

if TYPE_CHECKING:
    from torch import nn

DetectorName = Literal["detr", "detr-fine"]
DEFAULT_DETECTOR: DetectorName = "detr"
WEIGHTS = Weights(
    "detr-resnet-50.safetensors",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    partial(from_hub, "facebook/detr-resnet-50", "model.safetensors"),
)
_PIXELS: Mapping[DetectorName, int] = {"detr": 640 * 360, "detr-fine": 1280 * 720}
_STRIDE = 32


class Detector(Protocol):
    """Frames of one size to, for each, rows [K, 5] of left, top, width, height and a score in 0..1."""

    def __call__(self, frames: Sequence[Pixels]) -> list[Floats]: ...


class DetrDetector:
    """DETR with a ResNet-50. `detr-fine` sees four times the pixels of `detr`, and is that much slower."""

    def __init__(self, name: DetectorName, runtime: Runtime) -> None:
        def build() -> "nn.Module":
            from crossview.models.detr_module import Detr

            return Detr(WEIGHTS.fetch(runtime.models_dir))

        self._pixels = _PIXELS[name]
        stems = "detr_module", "resnet_module", "rounding_module"
        key = fingerprint(*map(Path(__file__).with_stem, stems))
        example = (np.zeros((1, 2 * _STRIDE, 3 * _STRIDE, 3), np.uint8),)
        self._network = runtime.load("detr", build, example, key=key, gpu_batch=32, any_size=True)

    def __call__(self, frames: Sequence[Pixels]) -> list[Floats]:
        height, width, _ = frames[0].shape
        scale = math.sqrt(self._pixels / (width * height))
        size = [_STRIDE * max(round(side * scale / _STRIDE), 1) for side in (width, height)]
        blend = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR
        scores, boxes = self._network(
            np.stack([cv2.resize(frame, size, interpolation=blend) for frame in frames])
        )
        boxes[..., :2] -= boxes[..., 2:] / 2
        return list(np.concatenate([boxes * np.array([width, height] * 2), scores[..., None]], axis=-1))
