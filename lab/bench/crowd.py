"""Any number of distinct people with real features, spliced from the tracks of a few cropped pairs.

Analysing 100,000 clips would take hours, and random features would be too easy to tell apart.
"""

from dataclasses import fields

import numpy as np

from crossview.analysis import Analyser
from crossview.arrays import Floats
from crossview.filenames import videos_in
from crossview.matching.signature import RATE_HZ
from crossview.track import Track
from crossview.vectors import lengths, ratio
from lab.bench.measure import Setup

_SPLICE_STEPS = 8
_MOST_PAIRS = 24


class Crowd:
    def __init__(self, setup: Setup) -> None:
        analyser, tapes = Analyser(), list[list[dict[str, Floats]]]()
        firsts = [video for video in videos_in(setup.pairs) if video.stem.endswith("_a")]
        for first in firsts[: 3 if setup.small else _MOST_PAIRS]:
            videos = first, first.with_stem(f"{first.stem[:-2]}_b")
            pair = [track for video in videos for track in analyser.analyse(video, "person")]
            if len(pair) == 2:
                span_s = max(track.start_s for track in pair), min(track.end_s for track in pair)
                tapes.append([_rows_at(track, np.arange(*span_s, 1 / RATE_HZ)) for track in pair])
        self._version = analyser.method.version
        self._views = [
            {name: np.concatenate([rows[name] for rows in view]) for name in view[0]}
            for view in zip(*tapes, strict=True)
        ]

    def track(self, person: int, view: int, seconds: float, start_s: float = 0) -> Track:
        """One person as a camera sees them. Even and odd views show the same movements from two sides."""
        rng, tape = np.random.default_rng(person), self._views[view % 2]
        steps, reach = np.arange(round(seconds * RATE_HZ)), len(tape["motion"]) - _SPLICE_STEPS
        rows = rng.integers(reach, size=len(steps) // _SPLICE_STEPS + 1)[steps // _SPLICE_STEPS]
        arrays = {name: array[rows + steps % _SPLICE_STEPS] for name, array in tape.items()}
        outfit = rng.normal(size=3) @ tape["appearance"][rng.integers(reach, size=3)]
        arrays["appearance"] = np.outer(lengths(arrays["appearance"]), ratio(outfit, lengths(outfit)))
        return Track(self._version, start_s + steps / RATE_HZ, **arrays)


def _rows_at(track: Track, times_s: Floats) -> dict[str, Floats]:
    nearest = np.rint(np.interp(times_s, track.times_s, np.arange(len(track)))).astype(int)
    names = (field.name for field in fields(Track) if field.name not in ("version", "times_s"))
    return {name: getattr(track, name)[nearest] for name in names}
