"""Which frames are analysed: evenly spaced ones, 10 to 16 a second where the video allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_FEWEST, _MOST = 10, 16  # moments a second
_USUAL_FPS = 25.0  # for a clip of one frame


def frame_rate(times_s: Sequence[float]) -> float:
    """Frames a second, from some timestamps in any order. Dropped frames and rounding do not move it."""
    steps = np.sort(np.diff(np.unique(times_s)))
    if not len(steps):
        return _USUAL_FPS
    typical = steps[len(steps) // 2]
    rate = float(1 / steps[np.abs(steps - typical) < typical / 2].mean())
    standard = min(round(rate), round(rate) / 1.001, key=lambda candidate: abs(candidate - rate))
    return standard if abs(standard - rate) < rate / 500 else rate


@dataclass(frozen=True)
class Slots:
    """Equal spans of a clip's time. The first frame in each is a moment, wherever the reading began."""

    length_s: float
    lead_s: float  # slots start between frames, so that jitter in a timestamp does not change its slot

    @classmethod
    def for_rate(cls, fps: float) -> "Slots":
        every = min(math.ceil(fps / _MOST), math.floor(fps / _FEWEST))
        length_s = every / fps if fps > _MOST else 1 / _MOST
        return cls(length_s, min(1 / fps, length_s) / 2)

    def index(self, time_s: float) -> int:
        return math.floor((time_s + self.lead_s) / self.length_s)
