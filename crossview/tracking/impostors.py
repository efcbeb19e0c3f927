"""Telling people from what a detector takes for them: tripods, shadows, posters, the wearer's own limbs."""

import cv2
import numpy as np
from cv2.typing import MatLike

from crossview.arrays import Floats, Pixels
from crossview.models import Network
from crossview.tracking.boxes import centres
from crossview.tracking.crops import cut, windows_around
from crossview.tracking.linking import Chain

_CONVINCING, _CERTAIN = 0.95, 0.997  # the detector's scores; a tripod or a chair hovers below the first
_LOOKS = 5  # sightings that a test looks at
_WATCHED_S = 2.5  # before stillness counts against someone
_MOST_PATCH_PX = 400
# Someone standing still sways by more than this share of their patch, and noise is less than these pixels.
_STILL_SHARE, _STILL_PX = 0.0017, 0.4


def is_person(chain: Chain, blazepose: Network) -> bool:
    """The tests run from the cheapest to the dearest."""
    scores, shown = chain.gather("scores"), chain.gather("shown").mean(1)
    convincing = np.flatnonzero(scores >= _CONVINCING)
    enough = len(convincing) >= max(min(2, len(chain.footage.keys)), 0.2 * len(scores))
    if not enough or shown[convincing].max() < 0.5:  # a head among others' shoulders cannot be described
        return False
    looks = convincing[np.unique(np.linspace(0, len(convincing) - 1, _LOOKS).round().astype(int))]
    boxes, moments = chain.gather("boxes")[looks], np.array(chain.moments)[looks]
    frames = [chain.footage.frames[moment] for moment in moments]
    certain = scores.max() >= _CERTAIN
    if _reaches_in(boxes, chain.footage.size):  # either network alone may take two arms for a body
        if not certain or np.median(_body_scores(frames, boxes, blazepose)) < 0.95:
            return False
    elif not certain and _body_scores(frames, boxes, blazepose).max() < 0.9:
        return False
    return np.ptp(chain.footage.times_s[moments]) < _WATCHED_S or _moves(frames, boxes)


def _reaches_in(boxes: Floats, size: Floats) -> bool:
    """Whether the boxes mostly come in from the lower edges and stay low, as the wearer's limbs do."""
    low, high = boxes[:, :2] / size, (boxes[:, :2] + boxes[:, 2:]) / size
    from_below = (high[:, 1] > 0.98) & (low[:, 1] > 0.3)
    from_the_side = ((low[:, 0] < 0.02) | (high[:, 0] > 0.98)) & (low[:, 1] > 0.5)
    return bool(np.mean(from_below | from_the_side) > 0.5)


def _body_scores(frames: list[Pixels], boxes: Floats, blazepose: Network) -> Floats:
    return blazepose(np.stack(list(map(cut, frames, windows_around(boxes)))))[3]


def _moves(frames: list[Pixels], boxes: Floats) -> bool:
    """However the camera moves, a picture and the wall round it change only as one flat surface does."""
    side = min(1.3 * float(np.median(boxes[:, 2:].max(1))), _MOST_PATCH_PX)
    patches = (_patch(frame, box, side) for frame, box in zip(frames, boxes, strict=True))
    first = next(patches)
    corners = cv2.goodFeaturesToTrack(first, 150, 0.02, side / 40)
    if corners is None or len(corners) < 12:
        return True
    return any(_bending_px(first, patch, corners) > min(_STILL_SHARE * side, _STILL_PX) for patch in patches)


def _patch(frame: Pixels, box: Floats, side: float) -> Pixels:
    """A grey square of `side` pixels round the box, its frame's edge repeated beyond it."""
    span = round(1.3 * box[2:].max())
    grey = cv2.cvtColor(cv2.getRectSubPix(frame, (span, span), centres(box).tolist()), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (round(side), round(side)), interpolation=cv2.INTER_AREA))


def _bending_px(before: Pixels, after: Pixels, corners: MatLike) -> float:
    """How far the corners of one patch land from where the best homography puts them in another."""
    # The patches differ in scale, which flow does not allow for: undo the homography, then measure again.
    for _ in range(2):
        landed, _, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), None, None, (11, 11))
        flat, _ = cv2.findHomography(corners, landed, cv2.LMEDS)
        if flat is None:
            return np.inf
        misses = np.linalg.norm(cv2.perspectiveTransform(corners, flat) - landed, axis=-1)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        after = np.asarray(
            cv2.warpPerspective(after, flat, after.shape[::-1], None, flags, cv2.BORDER_REPLICATE)
        )
    return float(np.quantile(misses, 0.8))
