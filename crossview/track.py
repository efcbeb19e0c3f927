"""The one type that carries a person's features from worker to storage to matcher."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load, save

from crossview.arrays import Bools, Floats, Ints
from crossview.skeleton import JOINTS

# Shape after the time axis (None: the method's choice) and the type in storage.
_LAYOUT: dict[str, tuple[tuple[int | None, ...], type[np.floating]]] = {
    "times_s": ((), np.float64),
    "boxes": ((4,), np.float32),
    "keypoints": ((JOINTS, 2), np.float32),
    "keypoint_errors": ((JOINTS,), np.float16),
    "pose": ((JOINTS, 3), np.float16),
    "confidence": ((JOINTS,), np.float16),
    "heading": ((), np.float16),
    "motion": ((None,), np.float16),
    "appearance": ((None,), np.float16),
}
_USUAL_ERROR = 0.012  # of a 2D joint at full confidence, as a share of the person's height


@dataclass(frozen=True, eq=False)
class Track:
    """One person in one clip, as parallel arrays over T >= 1 moments.

    Attributes:
        version: The method and weights that made the features, such as `learned-1`.
            Tracks of different versions cannot be compared.
        times_s: [T], increasing, from the clip's first video frame. A gap means out of view.
        boxes: [T, 4] left, top, width and height in upright, square pixels of the full frame.
        keypoints: [T, J, 2] the joints in the same pixels.
        keypoint_errors: [T, J] how many pixels each of those is expected to be from the truth.
        pose: [T, J, 3] in the body's own frame; see `crossview.skeleton`.
        confidence: [T, J] in 0..1, where 0 is a missing joint.
        heading: [T] radians that the body is turned to its own left from facing the camera.
        motion: [T, M]. A row's direction is the feature and its length, in 0..1, is its weight.
        appearance: [T, A], with rows weighted in the same way.
    """

    version: str
    times_s: Floats
    boxes: Floats
    keypoints: Floats
    keypoint_errors: Floats
    pose: Floats
    confidence: Floats
    heading: Floats
    motion: Floats
    appearance: Floats

    def __post_init__(self) -> None:
        if not len(self) or np.any(np.diff(self.times_s) <= 0):
            raise ValueError("times_s must be increasing and not empty")
        for name, (tail, _) in _LAYOUT.items():
            array, wanted = getattr(self, name), (len(self), *tail)
            if array.ndim != len(wanted) or any(
                size not in (None, found) for size, found in zip(wanted, array.shape, strict=True)
            ):
                raise ValueError(f"{name} has shape {array.shape}, not {wanted}")
            if not np.isfinite(array).all():
                raise ValueError(f"{name} is not finite")
        if self.confidence.min() < 0 or self.confidence.max() > 1:
            raise ValueError("confidence must lie in 0..1")

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, moments: slice | Ints | Bools) -> Self:
        """The track at some of its moments."""
        return type(self)(self.version, **{name: getattr(self, name)[moments] for name in _LAYOUT})

    @property
    def start_s(self) -> float:
        return float(self.times_s[0])

    @property
    def end_s(self) -> float:
        return float(self.times_s[-1])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join parts that follow one another on one time axis."""
        if len({part.version for part in parts}) != 1:
            raise ValueError("the parts must share one version")
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _LAYOUT}
        return cls(parts[0].version, **arrays)

    def to_bytes(self) -> bytes:
        """The stored form: safetensors, with the features in half precision."""
        arrays = {
            name: np.ascontiguousarray(getattr(self, name), kind) for name, (_, kind) in _LAYOUT.items()
        }
        return save(arrays | {"version": np.frombuffer(self.version.encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = load(stored)
        version = arrays.pop("version").tobytes().decode()
        widened = {
            name: array.astype(np.promote_types(array.dtype, np.float32)) for name, array in arrays.items()
        }
        if "keypoint_errors" not in widened:  # a track stored without them
            widened["keypoint_errors"] = usual_errors(widened["boxes"], widened["confidence"])
        return cls(version, **widened)


def usual_errors(boxes: Floats, confidence: Floats) -> Floats:
    """`keypoint_errors` for joints of which only a confidence is known."""
    return np.asarray(_USUAL_ERROR * boxes[:, 3:] / np.sqrt(confidence + 0.001))
