"""Cutting a person out of a frame. Analysis and training both crop with this code."""

from dataclasses import dataclass

import cv2
import numpy as np

from crossview.arrays import Floats, Pixels

CROP_WIDTH, CROP_HEIGHT = 64, 128
_HEADROOM = 1.15  # window height over box height
_ARMROOM = 0.95  # least window width over box width


@dataclass(frozen=True, eq=False)
class Crops:
    """One person's pictures over T moments, 10 to 16 a second with no gap: what a method describes.

    Attributes:
        times_s: [T] from the clip's first video frame.
        boxes: [T, 4] the person, as left, top, width and height in frame pixels.
        windows: [T, 4] the part of the frame that each image shows, in the same form.
        images: [T, 128, 64, 3], black where the window leaves the frame.
    """

    times_s: Floats
    boxes: Floats
    windows: Floats
    images: Pixels

    def to_frame(self, points: Floats) -> Floats:
        """Map [T, N, 2] crop pixels to frame pixels. Both count from the top left corner's edge."""
        scale = self.windows[:, None, 2:] / np.array([CROP_WIDTH, CROP_HEIGHT], np.float32)
        return np.asarray(self.windows[:, None, :2] + points * scale)


def windows_around(boxes: Floats) -> Floats:
    """The crop-shaped windows [..., 4] centred on boxes [..., 4]."""
    aspect = CROP_WIDTH / CROP_HEIGHT
    height = np.maximum(_HEADROOM * boxes[..., 3], _ARMROOM * boxes[..., 2] / aspect)
    size = np.stack([aspect * height, height], axis=-1)
    return np.concatenate([boxes[..., :2] + (boxes[..., 2:] - size) / 2, size], axis=-1)


def cut(frame: Pixels, window: Floats, size: tuple[int, int] = (CROP_WIDTH, CROP_HEIGHT)) -> Pixels:
    """Sample a window [4] of a frame [H, W, 3] as a crop, at sub-pixel position and without aliasing."""
    left, top, width, height = map(float, window)
    # Warp to a whole multiple of the crop, near the frame's own resolution, then average down.
    multiple = min(max(round(height / size[1]), 1), 4)
    warped = (size[0] * multiple, size[1] * multiple)
    step_x, step_y = width / warped[0], height / warped[1]
    to_frame = np.array([[step_x, 0, left + (step_x - 1) / 2], [0, step_y, top + (step_y - 1) / 2]])
    image = cv2.warpAffine(frame, to_frame, warped, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
