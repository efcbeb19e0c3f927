"""Every guess at where a joint is in its crop, laid out for the network that mixes them."""

from typing import NamedTuple

import numpy as np

from crossview.arrays import Floats
from crossview.pose.sides import unswapped
from crossview.skeleton import MIRRORED, PARENTS
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH
from crossview.vectors import rows_at

GUESSES, SIGNS = 7, 13


class Guesses(NamedTuple):
    """For T moments, in crop pixels.

    Attributes:
        found: [T, J, 2] the joint finder's places.
        others: [T, J, GUESSES, 2] counted from those, so that 16 bits hold them exactly enough.
        signs: [T, J, SIGNS] of about unit size: whatever hints at which guess is right.
    """

    found: Floats
    others: Floats
    signs: Floats


def gather_guesses(
    found: Floats,
    log_error: Floats,
    expected: Floats,
    depth_m: Floats,
    confidence: Floats,
    detected: Floats,
    trust: Floats,
    every: int,
) -> Guesses:
    """Set three networks' joints side by side, with what the moments before and after suggest.

    Args:
        found: [T, J, 2] the joint finder's: sharp, but from one crop. Each has a `log_error` [T, J].
        expected: [T, J, 2] the sequence network's: steady, and seldom on the wrong side.
            Each has a `depth_m` [T, J] towards the camera, and a `confidence` [T, J].
        detected: [N, J, 2] BlazePose's, which knows real pictures best, with a `trust` [N, J] in 0..1.
            It saw the first of each `every` moments.
    """
    moments, seen = np.arange(len(found)), expected[::every]
    before, after = np.maximum(moments - 1, 0), np.minimum(moments + 1, len(found) - 1)
    sightings = np.dstack([unswapped(detected, seen) - seen, trust])
    sighted, surprise = rows_at(sightings, moments / every), found - expected
    guesses = [
        found,
        found[:, MIRRORED],
        (found[before] + found[after]) / 2,
        expected,
        expected + surprise[before],
        expected + surprise[after],
        expected + sighted[..., :2],
    ]
    signs = [
        found / np.array([CROP_WIDTH, CROP_HEIGHT]) * 2 - 1,
        (found - found[:, np.maximum(PARENTS, 0)]) / 16,
        (found[after] - found[before]) / 8,
        log_error,
        log_error[:, MIRRORED],
        4 * depth_m,
        2 * confidence,
        sighted[..., 2],
        np.broadcast_to((moments % every == 0)[:, None], confidence.shape),
        np.ones_like(confidence),  # tells a moment from padding
    ]
    others = np.stack(guesses, axis=2) - found[:, :, None]
    return Guesses(found, others.astype(np.float32), np.dstack(signs).astype(np.float32))
