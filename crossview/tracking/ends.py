"""What is known of a run near one of its sightings: its place, speed and look, and how well it is seen."""

from typing import NamedTuple

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.tracking.boxes import centres, overlap
from crossview.tracking.looks import cosines
from crossview.tracking.runs import Runs, Table

_SPANS_S = np.array([0.2, 0.8])  # over which place, speed and look are averaged
_STIFFNESS = 0.004  # seconds squared: holds a speed near zero when a run is only glimpsed


class Ends(NamedTuple):
    """P runs, each near one sighting, over each of S spans.

    Attributes:
        heights: [P] pixels.
        places, speeds: [P, S, 3] in pixels, of the middle from left to right, the top and the feet.
        looks: [P, S + 2, D] over each span, over the whole run, and at the sighting itself.
        traits: [P, F] the evidence that does not depend on any other run.
    """

    heights: Floats
    places: Floats
    speeds: Floats
    looks: Floats
    traits: Floats


def ends_of(runs: Runs, which: Ints, sightings: Ints) -> Ends:
    """Fit a steady speed to each run [P] about its sighting [P], trusting the nearest and clearest."""
    table, seen = runs.table, runs.table.seen
    ends, first, inverse = np.unique(sightings, return_index=True, return_inverse=True)
    which = which[first]
    rows, clarity = runs.rows[which], runs.clarity[which]  # [U, K]
    ages_s = table.times_s - table.times_s[table.keys[ends], None]
    weights = clarity[:, None] * np.exp(-np.abs(ages_s[:, None]) / _SPANS_S[:, None])  # [U, S, K]
    totals = weights.sum(2)
    shares, whole = weights / totals[..., None], clarity / runs.lengths[which, None]

    boxes = table.boxes_at(rows, table.keys[ends, None])
    points = np.stack([centres(boxes)[..., 0], boxes[..., 1], boxes[..., 1] + boxes[..., 3]], axis=-1)
    mean_ages_s = shares @ ages_s[..., None]
    offsets_s = ages_s[:, None] - mean_ages_s
    spreads = (weights * offsets_s**2).sum(2) + _STIFFNESS
    speeds = (weights * offsets_s) @ points / spreads[..., None]
    places = shares @ points - speeds * mean_ages_s
    misses = points - places[:, -1:] - speeds[:, -1:] * ages_s[..., None]
    sizes = (shares[:, -1:] @ boxes[..., 2:])[:, 0]
    heights = sizes.max(1)
    scatter = np.sqrt(shares[:, -1:] @ misses**2)[:, 0] / heights[:, None]

    looks = np.concatenate([shares, whole[:, None]], axis=1, dtype=np.float32) @ seen.looks[rows]
    looks = np.concatenate([looks, seen.looks[ends, None]], axis=1)
    traits = [
        np.log([runs.present[which].sum(1), runs.lengths[which], *totals.T, *spreads.T]).T,
        np.log(1.001 - np.array([seen.scores[ends], (whole * seen.scores[rows]).sum(1)])).T,
        np.log(seen.boxes[ends, 2:] / sizes),
        np.log(sizes[:, 0] / sizes[:, 1]),
        np.log(scatter + 0.01),
        np.linalg.norm(looks, axis=2),
        cosines(looks[:, -2:-1], looks[:, [0, -1]]),
        runs.resemblance[which],
        *_obstacles(table, ends, heights),
    ]
    return Ends(*(part[inverse] for part in (heights, places, speeds, looks, np.column_stack(traits))))


def _obstacles(table: Table, rows: Ints, heights: Floats) -> tuple[Floats, Floats, Floats]:
    """How much of each sighting is shown, how near the frame's edge it is, and how near anyone else."""
    boxes, others = table.seen.boxes[rows], table.by_key[table.keys[rows]]
    margins = np.minimum(boxes[:, :2], table.size - boxes[:, :2] - boxes[:, 2:]) / heights[:, None]
    crowding = overlap(boxes[:, None], table.seen.boxes[others]) * ((others >= 0) & (others != rows[:, None]))
    return table.seen.shown[rows], np.minimum(margins, 0.3), crowding.max(1)
