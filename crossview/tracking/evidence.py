"""What speaks for and against two runs being one person, as numbers for `judging.py` to weigh.

Lengths are in body heights and are measured over the background, so neither distance nor a turn of the
camera changes them. Left and right, and forward and back in time, go by the longer run of the two.
"""

import math
from dataclasses import dataclass

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.tracking.boxes import centres, covered, overlap
from crossview.tracking.ends import Ends, ends_of
from crossview.tracking.looks import cosines
from crossview.tracking.runs import Runs, Table

_REACH, _FASTEST = 1.0, 2.5  # body heights, and more for each second, beyond which nobody has gone
_LEAST_LIKENESS = 0.4  # a cosine of looks below which no motion makes two runs one person
_GAP_SHARES = np.array([0.25, 0.5, 0.75])  # at which the way between two runs is looked at
_USUAL_MISS = np.array([0.1, 0.03, 0.04])  # body heights for each second of a gap: across, top and feet
_BATCH = 4000  # pairs at a time, which bounds the memory that a crowd takes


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


def candidates(runs: Runs) -> Pairs:
    meetings = _meetings(runs)
    batches = np.array_split(np.array(meetings), len(meetings[0]) // _BATCH + 1, axis=1)
    return Pairs(*meetings, np.concatenate([_features(runs, *batch) for batch in batches]))


def _features(runs: Runs, one: Ints, other: Ints, tails: Ints, heads: Ints) -> Floats:
    table = runs.table
    lengths = runs.present.sum(1)
    forward = lengths[one] >= lengths[other]
    here, there = np.where(forward, [tails, heads], [heads, tails])
    longer, shorter = np.where(forward, [one, other], [other, one])
    near, far = ends_of(runs, longer, here), ends_of(runs, shorter, there)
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
    return np.concatenate(features, axis=1, dtype=np.float32)


def _meetings(runs: Runs) -> tuple[Ints, Ints, Ints, Ints]:
    """The pairs that are near enough to weigh. The longer two runs are, the longer a gap they can bridge."""
    table, keys = runs.table, np.arange(len(runs.table.times_s))
    latest = np.maximum.accumulate(np.where(runs.present, keys, -1), axis=1)
    firsts = runs.present.argmax(1)
    lengths_s = table.times_s[latest[:, -1]] - table.times_s[firsts]
    alike = runs.looks @ runs.looks.T > _LEAST_LIKENESS
    one, other = np.nonzero((firsts[:, None] < firsts) & ~runs.clashes & alike)
    before, after = latest[one, firsts[other]], firsts[other]
    gaps_s = table.times_s[after] - table.times_s[before]
    pair_s = lengths_s[[one, other]]
    longest_s = 0.2 + 3 * pair_s.min(0) + 0.1 * pair_s.sum(0)
    soon = (after - before == 1) | (gaps_s < longest_s)
    one, other, before, after, gaps_s = (part[soon] for part in (one, other, before, after, gaps_s))
    tails, heads = runs.rows[one, before], runs.rows[other, after]
    left, arrived = table.boxes_at(tails, after), table.seen.boxes[heads]
    distances = np.linalg.norm(centres(arrived) - centres(left), axis=1)
    near = distances < np.maximum(left[:, 2:], arrived[:, 2:]).max(1) * (_REACH + _FASTEST * gaps_s)
    return one[near], other[near], tails[near], heads[near]


def _motion(table: Table, near: Ends, far: Ends, here: Ints, there: Ints) -> Floats:
    """How far apart the runs are, how each is moving, and by how much each misses the other if it goes on."""
    keys = table.keys[there]
    gaps_s = (table.times_s[keys] - table.times_s[table.keys[here]])[:, None, None]
    heights, turns = np.sqrt(near.heights * far.heights)[:, None, None], table.turns[keys, here]
    shifts = (far.places - near.places - turns[:, None, [0, 1, 1]]) / heights
    ahead, behind = (ends.speeds * gaps_s / heights for ends in (near, far))
    misses = np.stack([shifts, shifts - ahead, shifts - behind, shifts - (ahead + behind) / 2], axis=1)
    speeds = np.stack([near.speeds, far.speeds], 1) * (np.sign(gaps_s) / heights)[:, None]
    mirror = np.where(np.arange(3) == 0, np.where(speeds[:, :1, -1:, :1] < 0, -1, 1), 1)
    usual = 0.02 + np.abs(gaps_s[:, None]) * _USUAL_MISS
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
    return np.hstack([block.reshape(len(here), math.prod(block.shape[1:])) for block in blocks])


def _likeness(near: Floats, far: Floats) -> Floats:
    """The looks compared span by span, and each run's whole look against the other's nearest."""
    alike = np.hstack([cosines(near, far), cosines(near[:, [-2, 0]], far[:, [0, -2]])])
    return np.asarray(np.log(1.02 - alike))


def _between(table: Table, tails: Ints, heads: Ints) -> Floats:
    """Whether someone going straight from tail to head would be hidden, outside, or taken for another."""
    starts, stops = table.keys[tails, None], table.keys[heads, None]
    keys = np.rint(starts + _GAP_SHARES * (stops - starts)).astype(int)
    shares = ((keys - starts) / (stops - starts))[..., None]
    left, arrived = (table.boxes_at(rows[:, None], keys) for rows in (tails, heads))
    boxes = left + shares * (arrived - left)
    rows = table.by_key[keys]
    others = table.seen.boxes[rows]
    strangers = (rows >= 0) & (rows != tails[:, None, None]) & (rows != heads[:, None, None])
    hidden = (covered(boxes[:, :, None], others) * strangers).max(2)
    taken = (overlap(boxes[:, :, None], others) * strangers).max(2)
    outside = 1 - covered(boxes, np.array([0, 0, *table.size]))
    return np.column_stack([hidden.min(1), hidden.mean(1), taken.mean(1), outside.mean(1)])
