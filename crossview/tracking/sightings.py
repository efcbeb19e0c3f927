"""The people that the detector finds in one frame, with the looks that tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from crossview.arrays import Bools, Floats, Pixels
from crossview.models import Network
from crossview.tracking.boxes import covered, grid, intersection, overlap
from crossview.tracking.looks import portraits

SURE = 0.85  # a score that is seldom wrong
_DOUBTFUL = 0.4  # the least score that is kept
_SAME_PERSON = 0.65  # the overlap above which two boxes are one person
_CROWDED = 0.6  # the share of a doubtful box that better ones may cover
_USUAL_WIDTH = 0.33  # of a person's height
_BANDS = 3
_ACROSS, _DOWN = np.linspace(0.25, 0.75, 8), np.linspace(0.02, 0.92, 12 * _BANDS)


@dataclass(frozen=True, eq=False)
class Sightings:
    """K people in one frame.

    Attributes:
        boxes: [K, 4], inside the frame.
        scores: [K] from the detector.
        looks: [K, D]; see `load_looks`.
        shown: [K, 3] the share of each third, from the head down, in the frame and behind nobody.
    """

    boxes: Floats
    scores: Floats
    looks: Floats
    shown: Floats

    @property
    def clarity(self) -> Floats:
        """[K] from just over 0 to about 1: how far each box can be trusted to be one whole person."""
        return np.asarray(0.02 + np.linalg.norm(self.looks, axis=1) ** 2 * self.scores**2)

    @classmethod
    def concatenate(cls, parts: Sequence["Sightings"]) -> "Sightings":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @classmethod
    def of(cls, frame: Pixels, detections: Floats, looks: Network) -> "Sightings":
        """Keep the likely ones among a detector's rows, once each."""
        rows = detections[detections[:, 4] >= _DOUBTFUL]
        rows = rows[np.argsort(-rows[:, 4], kind="stable")]
        boxes = intersection(rows[:, :4], np.array([0.0, 0, *frame.shape[1::-1]]))
        kept = _distinct(boxes, rows[:, 4]) & (boxes[:, 2:].min(1, initial=np.inf) >= 2)
        boxes, scores = boxes[kept], rows[kept, 4]
        points = grid(boxes, _ACROSS, _DOWN).reshape(
            len(boxes), _BANDS, len(_DOWN) // _BANDS * len(_ACROSS), 2
        )
        cut_off = (boxes[:, 0] < 0.01 * frame.shape[1]) | (boxes[:, 0] + boxes[:, 2] > 0.99 * frame.shape[1])
        in_frame = np.where(cut_off, np.minimum(boxes[:, 2] / boxes[:, 3] / _USUAL_WIDTH, 1), 1)
        shown = (1 - hidden(points, boxes).mean(2)) * in_frame[:, None]
        return cls(boxes, scores, looks(portraits(frame, boxes))[0], shown)


def hidden(points: Floats, boxes: Floats) -> Bools:
    """Which of each person's points [K, ..., 2] are behind someone else: the lower box is the nearer."""
    feet = boxes[:, 1] + boxes[:, 3]
    nearer = (feet > feet[:, None]).reshape(len(boxes), *[1] * (points.ndim - 2), len(boxes))
    offsets = np.abs(points[..., None, :] - boxes[:, :2] - boxes[:, 2:] / 2)
    return np.asarray(((offsets < boxes[:, 2:] * [0.42, 0.5]).all(-1) & nearer).any(-1))


def _distinct(boxes: Floats, scores: Floats) -> Bools:
    """Boxes come best first. A doubtful one among better ones is seldom anyone new."""
    kept = np.ones(len(boxes), bool)
    for index, box in enumerate(boxes):
        better = boxes[:index][kept[:index]]
        crowded = scores[index] < SURE and covered(box, better).sum() > _CROWDED
        kept[index] = not (crowded or (overlap(box, better) > _SAME_PERSON).any())
    return kept
