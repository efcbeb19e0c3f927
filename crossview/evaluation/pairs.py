"""Finding a folder's pairs, and describing each clip under every weighting of the paper's Table 1."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crossview.analysis import Analyser
from crossview.arrays import Floats
from crossview.errors import VideoError
from crossview.filenames import videos_in
from crossview.methods import MethodName
from crossview.methods.paper import Paper
from crossview.models import Runtime
from crossview.pose.confidence import fused_confidence
from crossview.track import Track
from crossview.tracking.crops import Crops

UNWEIGHTED, WEIGHTED = "Pose", "CPose"
_FACTORS = {UNWEIGHTED: [], "Pose+2D": [0], "Pose+3D": [1], "Pose+T": [2]}
_NAME = re.compile(r"(.+)_([ab])", re.IGNORECASE)


class PairsError(ValueError):
    """A folder cannot be evaluated. The message names the cause."""


def find_pairs(folder: Path) -> list[tuple[Path, Path]]:
    """The videos NAME_a and NAME_b, in the order of their names."""
    found: dict[str, dict[str, Path]] = {}
    for video in videos_in(folder):
        if not (name := _NAME.fullmatch(video.stem)):
            raise PairsError(f"{video} is not named like 001_a or 001_b")
        if (twin := found.setdefault(name[1], {}).setdefault(name[2].lower(), video)) != video:
            raise PairsError(f"{twin} and {video} are the same side of one pair")
    for pair, sides in found.items():
        for side, other in ("ab", "ba"):
            if side not in sides:
                raise PairsError(f"{sides[other]} has no partner {pair}_{side}")
    if len(found) < 2:
        raise PairsError(f"{folder} needs at least two pairs of videos, such as 001_a.mp4 and 001_b.mp4")
    return [(sides["a"], sides["b"]) for sides in found.values()]


class _Ablating(Paper):
    """Method `paper`, which also notes each moment's confidence under each single factor."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.noted: dict[float, Floats] = {}

    def describe(self, people: Sequence[Crops]) -> list[Track]:
        tracks = []
        for crops in people:
            estimate = self.estimate(crops)
            each = [fused_confidence(estimate.factors[kept], estimate.visible) for kept in _FACTORS.values()]
            self.noted.update(zip(crops.times_s.tolist(), np.stack(each, axis=1), strict=True))
            tracks.append(self.track(crops, estimate))
        return tracks


class Describer:
    """Analyses cropped clips with one method."""

    def __init__(self, method: MethodName, runtime: Runtime) -> None:
        self._paper = _Ablating(runtime) if method == "paper" else None
        self._analyser = Analyser(self._paper or method, runtime)

    def weightings(self, video: Path) -> dict[str, Track]:
        """The clip's track with each kind of confidence, the method's own last. Empty if nobody is there."""
        try:
            tracks = self._analyser.analyse(video, framing="person")
        except (VideoError, OSError) as error:
            raise PairsError(f"{video}: {error}") from error
        if not tracks:
            return {}
        (track,) = tracks
        if self._paper:
            noted = np.stack([self._paper.noted[time_s] for time_s in track.times_s.tolist()], axis=1)
            self._paper.noted.clear()
            others = dict(zip(_FACTORS, noted, strict=True))
        else:
            others = {UNWEIGHTED: np.ones_like(track.confidence)}
        seen = track.confidence > 0  # whatever the weighting, a missing joint is not compared
        ablated = {name: replace(track, confidence=each * seen) for name, each in others.items()}
        return ablated | {WEIGHTED: track}
