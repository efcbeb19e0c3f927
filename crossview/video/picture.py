"""A decoded frame as it is meant to be seen: upright, with square pixels, in ordinary RGB."""

import math
from fractions import Fraction
from functools import cache

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import Colorspace, ColorTrc, VideoReformatter
from cv2.typing import MatLike
from numpy.typing import NDArray

from crossview.arrays import Pixels
from crossview.errors import VideoError

_LONGEST_SIDE = 16_384
_MOST_PIXELS = 8192 * 8192
# FFmpeg's numbers for the YUV matrices that its scaler knows. It refuses a frame tagged with any other.
_KNOWN_MATRICES = (1, 2, 4, 5, 6, 7, 9)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_WHITE_NITS = 203  # where HDR puts a sheet of white paper (ITU-R BT.2408)
_KNEE = 0.7  # of white: brighter light is squeezed into the range that is left
_GAMMA = 2.4


class Picture:
    """The shape of a stream's pictures, taken from its first frame. Later frames are scaled to match."""

    def __init__(self, first: VideoFrame, pixel_aspect: Fraction | None) -> None:
        tag = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(tag), np.int32)[:5].tolist() if tag else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._flips = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        size = max(round(first.width * (pixel_aspect or 1)), 1), first.height
        self.width, self.height = size[::-1] if self._transposed else size
        changed = self._transposed or any(self._flips) or size[0] != first.width or first.color_trc in _HDR
        self.plain = not changed and not first.interlaced_frame  # it looks right as it is stored
        if max(size) > _LONGEST_SIDE or math.prod(size) > _MOST_PIXELS:
            raise VideoError(f"the picture is too large: {self.width} by {self.height} pixels")
        self._scaler = VideoReformatter()

    def size_within(self, pixels: float) -> tuple[int, int]:
        """The width and height when shrunk, if need be, to about so many pixels."""
        scale = min(math.sqrt(pixels / (self.width * self.height)), 1)
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def render(self, frame: VideoFrame, size: tuple[int, int]) -> Pixels:
        """The frame [height, width, 3] at an upright size, scaled and converted in one pass."""
        width, height = size[::-1] if self._transposed else size
        matrix = None if frame.colorspace in _KNOWN_MATRICES or frame.format.is_rgb else Colorspace.ITU601
        image: MatLike = self._scaler.reformat(
            frame, width, height, "rgb24", matrix, matrix, interpolation="AREA", threads=1
        ).to_ndarray()
        if frame.color_trc in _HDR:
            to_light, to_signal = _tone_curves(frame.color_trc)
            image = cv2.LUT(cv2.transform(cv2.LUT(image, to_light), _BT2020_TO_BT709), to_signal)
        if self._transposed:
            image = cv2.transpose(image)
        if any(self._flips):
            image = cv2.flip(image, -1 if all(self._flips) else int(self._flips[0]))
        return np.asarray(image, np.uint8)


@cache
def _tone_curves(transfer: int) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
    """Tables from an HDR signal to linear light, and from that light to an ordinary signal (BT.2100).

    FFmpeg's scaler can do this too, but it takes seconds to set up and clips the highlights.
    """
    signal = np.linspace(0, 1, 256)
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578
        )
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = nits / _WHITE_NITS
    excess = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + excess / (1 + excess / (1 - _KNEE))
    to_signal = 255 * np.linspace(0, 1, 65_536) ** (1 / _GAMMA)
    return (65_535 * light).round().astype(np.uint16), to_signal.round().astype(np.uint8)
