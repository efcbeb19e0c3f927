"""Fusing a long recording a stretch at a time, since `fuse` needs about 10 MB for a minute of each view."""

from collections.abc import Iterator, Sequence

import numpy as np

from crossview.multiview.fusion import fuse, with_constant_bones
from crossview.multiview.sequence import PoseSequence
from crossview.pose.normalise import turn
from crossview.track import Track

_MARGIN_S = 2.0  # fused on each side of a stretch, to turn it onto the one before


def fuse_in_stretches(tracks: Sequence[tuple[Track, float]], stretch_s: float = 60) -> PoseSequence:
    """As `fuse`, with working memory that does not grow with the recording."""
    kept, previous = [], fuse([])
    for from_s, to_s, parts in _stretches(tracks, stretch_s):
        previous = _turned_onto(fuse(parts), previous)
        within = (previous.times_s >= from_s) & (previous.times_s < to_s)
        kept.append([array[within] for array in previous])
    if not any(len(times_s) for times_s, *_ in kept):
        return fuse([])
    whole = PoseSequence(*map(np.concatenate, zip(*kept, strict=True)))
    return whole._replace(pose=with_constant_bones(whole.pose, whole.confidence))


def _stretches(
    tracks: Sequence[tuple[Track, float]], stretch_s: float
) -> Iterator[tuple[float, float, list[tuple[Track, float]]]]:
    """Each span of scene time that a track comes near, with the parts of the tracks that do."""
    origin_s = min((start_s + track.start_s for track, start_s in tracks), default=0) - _MARGIN_S
    near: dict[int, list[tuple[Track, float]]] = {}
    for track, start_s in tracks:
        since_s = start_s + track.times_s - origin_s
        first, last = int((since_s[0] - _MARGIN_S) / stretch_s), int((since_s[-1] + _MARGIN_S) / stretch_s)
        for index in range(first, last + 1):
            reach_s = index * stretch_s - _MARGIN_S, (index + 1) * stretch_s + _MARGIN_S
            begin, end = np.searchsorted(since_s, reach_s).tolist()
            if begin < end:
                near.setdefault(index, []).append((track[begin:end], start_s))
    for index in sorted(near):
        yield origin_s + index * stretch_s, origin_s + (index + 1) * stretch_s, near[index]


def _turned_onto(later: PoseSequence, earlier: PoseSequence) -> PoseSequence:
    """Each stretch faces a way of its own. If two share no moment, nothing ties their directions."""
    _, here, there = np.intersect1d(later.times_s, earlier.times_s, return_indices=True)
    own, other = (pose[..., 2] + 1j * pose[..., 0] for pose in (later.pose[here], earlier.pose[there]))
    yaw = np.angle((later.confidence[here] * other * own.conj()).sum())
    return later._replace(pose=turn(later.pose, np.full(len(later.pose), yaw)))
