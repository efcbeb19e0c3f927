"""Optical flow between a person's consecutive crops."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from crossview.arrays import Pixels
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH

FLOW_WIDTH, FLOW_HEIGHT = CROP_WIDTH // 4, CROP_HEIGHT // 4


def crop_flow(images: Pixels) -> NDArray[np.float16]:
    """Flow [T, 32, 16, 2] from each crop [T, 128, 64, 3] back to the one before, in crop pixels.

    It lies on the later crop's pixels, so it lines up with that image. The first is zero.
    """
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)  # half size: four times as fast as full size, and a tenth less exact
    solver.setVariationalRefinementIterations(0)
    solver.setGradientDescentIterations(10)
    grey = cv2.cvtColor(images.reshape(-1, CROP_WIDTH, 3), cv2.COLOR_RGB2GRAY).reshape(images.shape[:3])
    dense = [solver.calc(later, earlier, None) for earlier, later in pairwise(grey)]  # type: ignore[call-overload]
    stacked = np.concatenate([np.zeros((CROP_HEIGHT, CROP_WIDTH, 2), np.float32), *dense])
    flow = cv2.resize(stacked, (FLOW_WIDTH, len(images) * FLOW_HEIGHT), interpolation=cv2.INTER_AREA)
    return flow.reshape(-1, FLOW_HEIGHT, FLOW_WIDTH, 2).astype(np.float16)
