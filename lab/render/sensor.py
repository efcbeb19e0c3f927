"""What a real camera does to a picture: colour, blur, noise and compression."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from crossview.arrays import Floats, Pixels
from lab.render.geometry import log_uniform

_NOISE_SIZE = 288


@dataclass(frozen=True, eq=False)
class Sensor:
    mixing: Floats  # [3, 3] exposure, white balance and saturation
    curve: Pixels  # [256] gamma and black level
    blur: float  # pixels
    sharpening: float
    noise: np.ndarray  # a field of grey levels to cut each frame's noise from
    quality: int  # JPEG

    @classmethod
    def random(cls, rng: np.random.Generator, light: Floats) -> Self:
        """A camera under the event's light [3]. One in seven disagrees strongly with the others."""
        spread = 2.5 if rng.random() < 0.15 else 1.0
        gains = light * np.exp(spread * (rng.normal(0, 0.17) + rng.normal(0, 0.045, 3)))
        saturation = np.exp(rng.normal(-0.1, 0.2))
        mixing = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
        black = rng.normal(0, 0.02)
        curve = black + (1 - black) * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.1))
        noise = rng.standard_normal((_NOISE_SIZE, _NOISE_SIZE, 1), np.float32) * log_uniform(rng, 0.3, 5)
        return cls(
            mixing,
            (255 * curve.clip(0, 1)).astype(np.uint8),
            rng.uniform(0.3, 1.1),
            rng.uniform(0.3, 1.2) * (rng.random() < 0.3),
            np.repeat(noise.round().astype(np.int8), 3, axis=2),
            int(rng.integers(30, 95)),
        )

    def develop(
        self, rng: np.random.Generator, colours: Floats, size: tuple[int, int], smear: Floats
    ) -> Pixels:
        """Record drawn colours [H, W, 3] at `size` (width, height), while they move by `smear` [2] pixels."""
        image = cv2.convertScaleAbs(cv2.transform(colours, 255 * self.mixing))
        image = cv2.resize(cv2.LUT(image, self.curve), size, interpolation=cv2.INTER_AREA)
        if np.abs(smear).max() > 1.5:
            dx, dy = np.clip(smear / 2, -4, 4).round().astype(int).tolist()
            streak = cv2.line(np.zeros((9, 9), np.float32), (4 - dx, 4 - dy), (4 + dx, 4 + dy), [1])
            image = cv2.filter2D(image, -1, streak / streak.sum())
        image = cv2.GaussianBlur(image, (5, 5), self.blur)
        if self.sharpening:
            image = cv2.addWeighted(image, 1 + self.sharpening, cv2.blur(image, (3, 3)), -self.sharpening, 0)
        top, left = rng.integers(_NOISE_SIZE - size[1], size=2)
        image = cv2.add(image, self.noise[top : top + size[1], left : left + size[0]], dtype=cv2.CV_8U)
        return from_jpeg(to_jpeg(np.asarray(image, np.uint8), self.quality))


def to_jpeg(image: Pixels, quality: int) -> Pixels:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return np.asarray(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], np.uint8)


def from_jpeg(stored: Pixels) -> Pixels:
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR_RGB), np.uint8)
