"""One probe against a large gallery whose times are unknown, in the library."""

import time
from collections.abc import Iterator

import numpy as np

from crossview.matching import Align, Calibration, Gallery, Placed, Signature, rank
from crossview.matching.alignment import echo, summit, support_of
from crossview.matching.distances import motion_distance, pose_distance
from crossview.matching.signature import RATE_HZ, STEP_S
from crossview.vectors import lengths
from lab.bench.crowd import Crowd
from lab.bench.measure import Result, Setup, duration

_TRACK_S, _LEAST_OVERLAP_S = 4, 1.5


def from_start(setup: Setup) -> Iterator[Result]:
    return _beside_plain_numpy(setup, "start")


def by_search(setup: Setup) -> Iterator[Result]:
    return _beside_plain_numpy(setup, "search")


def _beside_plain_numpy(setup: Setup, align: Align) -> Iterator[Result]:
    crowd, (size, queries) = Crowd(setup), (300, 5) if setup.small else (10_000, 100)
    gallery = Gallery(Placed(Signature.of(crowd.track(at, 1, _TRACK_S)), "b", 0) for at in range(size))
    times_s, agreed = np.zeros((queries, 2)), 0
    for person in range(queries):
        probe = Signature.of(crowd.track(person, 0, _TRACK_S))
        began = time.perf_counter()
        first = rank(Placed(probe, "a", 0), gallery, align=align).matches[0].index
        ranked = time.perf_counter()
        agreed += first == nearest_one_by_one(probe, gallery, align)
        times_s[person] = ranked - began, time.perf_counter() - ranked
    ours_s, peer_s = np.median(times_s, 0).tolist()
    work, peer = f"`align={align}`, {size:,} tracks of {_TRACK_S} s", f"plain NumPy: {duration(peer_s)}"
    yield Result(work, duration(ours_s), peer, peer_s / ours_s, "times as fast", at_least=20)
    yield Result(
        f"The same first match, in {queries} queries", "", "", 100 * agreed / queries, "%", at_least=99
    )


def nearest_one_by_one(probe: Signature, gallery: Gallery, align: Align) -> int:
    """The peer: the same fused distance, in full, for one candidate at a time. All are equally long."""
    calibration, size = Calibration.of(probe.version), len(probe)
    motion = probe.rows.motion.astype(np.float32)
    weights, lags = lengths(motion), np.arange(1 - size, size)
    diagonals = (np.arange(size) - np.arange(size)[:, None] + size - 1).ravel()
    tried = size - np.abs(lags) >= round(_LEAST_OVERLAP_S * RATE_HZ)
    by_chance = gallery.commonness(probe.mean_motion) + gallery.commonness(gallery.mean_motions)
    distances, evidence_s = np.zeros((2, len(gallery), 3))
    for index, (other, *_) in enumerate(gallery.tracks):
        lag = 0.0
        if align == "search":
            rows = other.rows.motion.astype(np.float32)
            agreement = np.asarray(np.bincount(diagonals, (motion @ rows.T).ravel()), float)
            support = support_of(agreement, np.correlate(lengths(rows), weights, "full"), calibration.motion)
            lag = lags[tried][0] + float(summit(support[None, tried])[0])
        own, theirs = probe.beside(other, lag * STEP_S)
        moves, moves_weight = motion_distance(own.motion, theirs.motion)
        poses, poses_weight = pose_distance(own.pose, own.confidence, theirs.pose, theirs.confidence)
        looks, looks_s = probe.resembles(other)
        moves += by_chance[index] + echo(own.motion, theirs.motion, calibration.motion)
        distances[index] = max(moves, 0), looks, poses
        evidence_s[index] = moves_weight * STEP_S, looks_s, poses_weight * STEP_S
    return int(calibration.fuse(distances, evidence_s).argmin())
