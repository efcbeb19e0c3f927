"""The one person of a clip that is already cropped to them."""

from collections.abc import Sequence

import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.models import Network
from crossview.track import Track
from crossview.tracking.boxes import areas, centres
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, Crops, cut

_LEAST_CONFIDENCE = 0.3  # the mean for an empty picture is about 0.1, and seldom over 0.2
_LIKELY, _CERTAIN = 0.9, 0.9995  # BlazePose's scores
_LEAST_SHARE = 0.16  # of the looks that must be likely, if none is certain
_LOOKS = 24  # at most, before the answer is nobody


def is_person_shaped(width: int, height: int) -> bool:
    """Whether a frame is a crop of someone upright. A phone held upright, at 9:16, films more than that."""
    return width / height <= (0.8 if height <= 3 * CROP_HEIGHT else 0.53)


def whole_frames(times_s: Floats, frames: Sequence[Pixels]) -> Crops:
    """Crops that show each frame at its full height."""
    height, width, _ = frames[0].shape
    span = height * CROP_WIDTH / CROP_HEIGHT
    box, window = np.array([0.0, 0, width, height]), np.array([(width - span) / 2, 0, span, height])
    ready = (width, height) == (CROP_WIDTH, CROP_HEIGHT)
    images = np.stack(frames if ready else [cut(frame, window) for frame in frames])
    return Crops(times_s, np.tile(box, (len(images), 1)), np.tile(window, (len(images), 1)), images)


def shows_someone(images: Pixels, described: Track, blazepose: Network) -> bool:
    """Asks both the method, which misses the mostly hidden, and BlazePose, which misses the dark or tilted.

    BlazePose finds a body in about one empty picture in twenty, but is not certain of it.
    """
    if described.confidence.mean() >= _LEAST_CONFIDENCE:
        return True
    # Stepping by the golden ratio spreads the first looks over the clip, and those are usually enough.
    looks = dict.fromkeys(((0.5 + 0.618 * np.arange(_LOOKS)) % 1 * len(images)).astype(int).tolist())
    likely = 0
    for look in looks:
        score = blazepose(images[look, None])[3][0]
        likely += score >= _LIKELY
        if score >= _CERTAIN or likely >= _LEAST_SHARE * len(looks):
            return True
    return False


def main_person(people: Sequence[Sequence[Crops]], size: tuple[int, ...]) -> list[Crops]:
    """The stretches of whoever is largest and most central for longest, and of any who fill their absence."""

    def prominence(stretches: Sequence[Crops]) -> float:
        boxes = np.concatenate([crops.boxes for crops in stretches])
        return float((np.sqrt(areas(boxes)) * (1 - np.abs(centres(boxes) / size - 0.5).max(1)) ** 2).sum())

    ranked = sorted(people, key=prominence, reverse=True)
    chosen: list[Crops] = []
    for stretches in ranked:
        # The clip is said to show one person, but someone much smaller is a passer-by.
        large = np.median(stretches[0].boxes[:, 3]) > 0.7 * np.median(ranked[0][0].boxes[:, 3])
        if large and not any(
            np.intersect1d(new.times_s, old.times_s).size for new in stretches for old in chosen
        ):
            chosen += stretches
    return sorted(chosen, key=lambda crops: crops.times_s[0])
