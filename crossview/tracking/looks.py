"""How each person in a frame looks, for telling them from the others in one camera over a few seconds."""

from typing import TYPE_CHECKING

import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.cues.shipped import load_shipped, trained
from crossview.models import Network, Runtime
from crossview.tracking.boxes import around, centres
from crossview.tracking.crops import cut
from crossview.vectors import lengths, ratio

if TYPE_CHECKING:
    from torch import nn

PORTRAIT_WIDTH, PORTRAIT_HEIGHT = 24, 64
_MARGINS = np.array([1.1, 1.08])  # a portrait's size over its box's, since a box may miss the top of the head


def load_looks(runtime: Runtime) -> Network:
    """Portraits to rows [N, D]. A row's direction is the look, and its length, in 0..1, is how clear."""
    example = np.zeros((4, PORTRAIT_HEIGHT, PORTRAIT_WIDTH, 3), np.uint8)
    return load_shipped(runtime, "tracker-looks", _module, (example,), gpu_batch=256)


def portraits(frame: Pixels, boxes: Floats) -> Pixels:
    """Boxes [K, 4] stretched to one shape [K, 64, 24, 3], so that each one's own person fills it."""
    windows = around(centres(boxes), boxes[:, 2:] * _MARGINS)
    images = [cut(frame, window, (PORTRAIT_WIDTH, PORTRAIT_HEIGHT)) for window in windows]
    return np.array(images, np.uint8).reshape(-1, PORTRAIT_HEIGHT, PORTRAIT_WIDTH, 3)


def cosines(one: Floats, other: Floats) -> Floats:
    """How alike looks [..., D] are, however clear."""
    return ratio((one * other).sum(-1), lengths(one) * lengths(other))


def _module() -> "nn.Module":
    from crossview.tracking.looks_module import Looks

    return trained(Looks(), "tracker-looks")
