"""What speaks for and against two runs being one person, as numbers for `judging.py` to weigh.

Lengths are in body heights and are measured over the background, so neither distance nor a turn of the
camera changes them. Nor do they change when the footage is mirrored or played backwards.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.tracking.boxes import centres, covered, overlap
from crossview.tracking.runs import Runs, Table

_SPANS_S = (0.2, 0.8)  # over which a run's place, speed and look are averaged
_REACH, _FASTEST = 1.0, 2.5  # body heights, and more for each second, beyond which nobody has gone
_LEAST_LIKENESS = 0.4  # a cosine of looks below which no motion makes two runs one person
_GAP_SHARES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True, eq=False)
class Pairs:
    """P pairs of runs that could be one person.

    Attributes:
        one, other: [P] the run that starts first, and the one that starts later.
        tails, heads: [P] the sightings at which they meet: the first's last before the other's first.
        features: [P, F].
    """

    one: Ints
    other: Ints
    tails: Ints
    heads: Ints
    features: Floats


class _Ends(NamedTuple):
    """Runs as they are near one of their sightings each. S is the number of spans."""

    heights: Floats  # [P] pixels
    places: Floats  # [P, S, 3] pixels: the middle from left to right, the top and the feet
    speeds: Floats  # [P, S, 3]
    looks: Floats  # [P, S + 2, D] over each span, at the sighting itself, and over the whole run
    traits: Floats  # [P, ...] whatever does not depend on the other run


def candidates(runs: Runs) -> Pairs:
    table = runs.table
    one, other, tails, heads = _meetings(runs)
    # The longer run comes first, and time runs from it to the shorter.
    lengths = runs.present.sum(1)
    forward = lengths[one] >= lengths[other]
    here, there = np.where(forward, [tails, heads], [heads, tails])
    longer, shorter = np.where(forward, [one, other], [other, one])
    near, far = _ends(runs, longer, here), _ends(runs, shorter, there)
    steps = table.keys[heads] - table.keys[tails]
    woven = (runs.present[one] & (np.arange(len(table.times_s)) > table.keys[heads, None])).any(1)
    features = [
        np.column_stack([table.agreements[tails, heads], steps == 1, np.log(steps), woven]),
        _motion(table, near, far, here, there),
        _likeness(near.looks, far.looks),
        _between(table, tails, heads),
        near.traits,
        far.traits,
    ]
    return Pairs(one, other, tails, heads, np.concatenate(features, axis=1, dtype=np.float32))


def _meetings(runs: Runs) -> tuple[Ints, Ints, Ints, Ints]:
    """The pairs that are near enough to weigh. The longer two runs are, the longer a gap they can bridge."""
    table, keys = runs.table, np.arange(len(runs.table.times_s))
    latest = np.maximum.accumulate(np.where(runs.present, keys, -1), axis=1)
    firsts = runs.present.argmax(1)
    lengths_s = table.times_s[latest[:, -1]] - table.times_s[firsts]
    alike = runs.looks @ runs.looks.T > _LEAST_LIKENESS
    one, other = np.nonzero((firsts[:, None] < firsts) & (runs.clashes == 0) & alike)
    before, after = latest[one, firsts[other]], firsts[other]
    gaps_s = table.times_s[after] - table.times_s[before]
    longest_s = (
        0.2 + 3 * np.minimum(lengths_s[one], lengths_s[other]) + 0.1 * (lengths_s[one] + lengths_s[other])
    )
    soon = (after - before == 1) | (gaps_s < longest_s)
    one, other, before, after, gaps_s = (part[soon] for part in (one, other, before, after, gaps_s))
    tails, heads = runs.rows[one, before], runs.rows[other, after]
    left, arrived = table.boxes_at(tails, after), table.seen.boxes[heads]
    distances = np.linalg.norm(centres(arrived) - centres(left), axis=1)
    near = distances < np.maximum(left[:, 2:], arrived[:, 2:]).max(1) * (_REACH + _FASTEST * gaps_s)
    return one[near], other[near], tails[near], heads[near]


def _ends(runs: Runs, which: Ints, ends: Ints) -> _Ends:
    """Fit a steady speed to each run about one of its sightings, trusting the nearest and clearest."""
    table, seen = runs.table, runs.table.seen
    ends, first, inverse = np.unique(ends, return_index=True, return_inverse=True)
    rows, present = runs.rows[which[first]], runs.present[which[first]]
    ages_s = table.times_s - table.times_s[table.keys[ends], None]  # [U, K]
    clarity = runs.clarity[which[first]]
    weights = clarity[:, None] * np.exp(-np.abs(ages_s[:, None]) / np.array(_SPANS_S)[:, None])  # [U, S, K]
    totals = weights.sum(2, keepdims=True)
    shares = weights / totals

    boxes = table.boxes_at(rows, table.keys[ends, None])
    points = np.stack([centres(boxes)[..., 0], boxes[..., 1], boxes[..., 1] + boxes[..., 3]], axis=-1)
    mean_ages_s = shares @ ages_s[..., None]
    offsets_s = ages_s[:, None] - mean_ages_s
    spreads = (weights * offsets_s**2).sum(2, keepdims=True)
    speeds = (weights * offsets_s) @ points / (spreads + 0.004)  # a glimpse says little about speed
    places = shares @ points - speeds * mean_ages_s
    sizes = shares[:, -1:] @ boxes[..., 2:]
    heights = sizes.max((1, 2))
    misses = (points[:, None] - places[:, :, None] - speeds[:, :, None] * ages_s[:, None, :, None]) / heights[
        :, None, None, None
    ]
    scatter = np.sqrt((shares[..., None] * misses**2).sum(2))

    whole = clarity / clarity.sum(1, keepdims=True)
    looks = np.concatenate([shares, whole[:, None]], axis=1).astype(np.float32) @ seen.looks[rows]
    looks = np.concatenate([looks, seen.looks[ends, None]], axis=1)
    own = seen.boxes[ends]
    margins = np.minimum(own[:, :2], table.size - own[:, :2] - own[:, 2:]) / heights[:, None]
    others = table.by_key[table.keys[ends]]
    crowding = overlap(own[:, None], seen.boxes[others]) * ((others >= 0) & (others != ends[:, None]))
    traits = np.column_stack([
        np.log([present.sum(1), clarity.sum(1), *totals[..., 0].T, *(spreads[..., 0].T + 0.004)]).T,
        np.log(1.001 - np.array([seen.scores[ends], (whole * seen.scores[rows]).sum(1)])).T,
        np.log(own[:, 2:] / sizes[:, 0]),
        np.log(sizes[:, 0, 0] / sizes[:, 0, 1]),
        np.log(scatter[:, -1] + 0.01),
        np.linalg.norm(looks, axis=2),
        cosines(looks[:, -2:-1], looks)[:, [0, -1]],
        runs.resemblance[which[first]],
        seen.shown[ends],
        np.minimum(margins, 0.3),
        crowding.max(1),
    ])  # fmt: skip
    return _Ends(*(part[inverse] for part in (heights, places, speeds, looks, traits)))


def _motion(table: Table, near: _Ends, far: _Ends, here: Ints, there: Ints) -> Floats:
    """How far apart the runs are, how each is moving, and by how much each misses the other if it goes on."""
    keys = table.keys[there]
    gaps_s = (table.times_s[keys] - table.times_s[table.keys[here]])[:, None, None]
    heights, turns = np.sqrt(near.heights * far.heights)[:, None, None], table.turns[keys, here]
    shifts = (far.places - near.places - turns[:, None, [0, 1, 1]]) / heights
    strides = [ends.speeds * gaps_s / heights for ends in (near, far)]
    misses = np.stack(
        [shifts, shifts - strides[0], shifts - strides[1], shifts - (strides[0] + strides[1]) / 2], 1
    )
    speeds = np.stack([near.speeds, far.speeds], 1) * (np.sign(gaps_s) / heights)[:, None]
    mirror = np.where(np.arange(3) == 0, np.where(speeds[:, :1, -1:, :1] < 0, -1, 1), 1)
    usual = 0.02 + np.abs(gaps_s[:, None]) * np.array([0.1, 0.03, 0.04])  # roughly, the size of a miss
    left, arrived = table.boxes_at(here, keys), table.seen.boxes[there]
    blocks = [
        np.arcsinh(misses[:, :3] * mirror / usual),
        np.arcsinh(np.abs(misses[:, 3]) / usual[:, 0]),
        np.arcsinh(5 * speeds * mirror),
        np.arcsinh(5 * np.abs(speeds[:, 0] - speeds[:, 1])),
        np.arcsinh(10 * np.abs(np.log([near.heights / far.heights, *(left / arrived.clip(1))[:, 2:].T]))).T,
        np.arcsinh(10 * np.linalg.norm(turns, axis=1) / heights[:, 0, 0]),
        np.log(np.abs(gaps_s) + 0.05),
        np.log(heights / np.sqrt(table.size.prod())),
        overlap(left, arrived),
    ]
    return np.concatenate(
        [block.reshape(len(here), np.prod(block.shape[1:], dtype=int)) for block in blocks], axis=1
    )


def _likeness(near: Floats, far: Floats) -> Floats:
    """The looks compared span by span, and each run's whole look against the other's nearest."""
    alike = np.hstack([cosines(near, far), cosines(near[:, [-2, 0]], far[:, [0, -2]])])
    return np.asarray(np.log(1.02 - alike))


def _between(table: Table, tails: Ints, heads: Ints) -> Floats:
    """Whether someone going straight from tail to head would be hidden, outside, or taken for another."""
    starts, stops = table.keys[tails, None], table.keys[heads, None]
    keys = np.rint(starts + _GAP_SHARES * (stops - starts)).astype(int)
    shares = ((keys - starts) / (stops - starts))[..., None]
    boxes = (1 - shares) * table.boxes_at(tails[:, None], keys) + shares * table.boxes_at(
        heads[:, None], keys
    )
    rows = table.by_key[keys]
    others = table.seen.boxes[rows]
    strangers = (rows >= 0) & (rows != tails[:, None, None]) & (rows != heads[:, None, None])
    hidden = (covered(boxes[:, :, None], others) * strangers).max(2)
    taken = (overlap(boxes[:, :, None], others) * strangers).max(2)
    outside = 1 - covered(boxes, np.array([0, 0, *table.size]))
    return np.column_stack([hidden.min(1), hidden.mean(1), taken.mean(1), outside.mean(1)])


def cosines(one: Floats, other: Floats) -> Floats:
    lengths = np.linalg.norm(one, axis=-1) * np.linalg.norm(other, axis=-1)
    return np.asarray((one * other).sum(-1) / (lengths + 1e-9))
