"""The paper's Tables 1 to 3. Clips are compared first frame with first frame, each probe alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from crossview.arrays import Floats
from crossview.evaluation.cmc import RANKS, Curve
from crossview.evaluation.pairs import WEIGHTED, PairsError
from crossview.matching import CUES, Calibration, Cue, Gallery, Placed, Signature, compare
from crossview.track import Track

Weightings = Mapping[str, Track]

# The paper's grid, as multiples of the weights that it chose: each method's features have their own scale.
_ALPHAS, _BETAS = np.linspace(0.2, 0.8, 7) / 0.5, np.linspace(7, 13, 7) / 10


@dataclass(frozen=True, eq=False)
class Tables:
    """What an evaluation found.

    Attributes:
        confidence: Table 1, pose alone under each weighting.
        cues: Table 2, each cue and each combination.
        grid: Table 3, [betas, alphas]: with all cues, the mean of the rates at `RANKS`.
    """

    confidence: dict[str, Curve]
    cues: dict[str, Curve]
    alphas: Floats
    betas: Floats
    grid: Floats


def tabulate(pairs: Sequence[tuple[Weightings, Weightings]]) -> Tables:
    """A clip in which nobody was found counts as a miss, for itself and for its partner."""
    example = next((one for one, other in pairs if one and other), None)
    if example is None:
        raise PairsError("there is no pair with a person in both of its videos")
    calibration = Calibration.of(example[WEIGHTED].version)
    measured = {name: _measure(pairs, name) for name in example}

    def curve(name: str, cues: Sequence[Cue], weights: Calibration = calibration) -> Curve:
        distances, evidence_s = measured[name]
        return Curve.of(np.nan_to_num(weights.fuse(distances, evidence_s, cues), nan=np.inf))

    def mean_rate(alpha: float, beta: float) -> float:
        return float(
            curve(WEIGHTED, CUES, calibration.weighted(alpha, beta)).rate[np.array(RANKS) - 1].mean()
        )

    choices = [cues for size in range(1, len(CUES) + 1) for cues in combinations(CUES, size)]
    alphas, betas = calibration.alpha * _ALPHAS, calibration.beta * _BETAS
    return Tables(
        {name: curve(name, ["pose"]) for name in measured},
        {" + ".join(cues): curve(WEIGHTED, cues) for cues in choices},
        alphas,
        betas,
        np.array([[mean_rate(alpha, beta) for alpha in alphas] for beta in betas]),
    )


def _measure(pairs: Sequence[tuple[Weightings, Weightings]], name: str) -> tuple[Floats, Floats]:
    """Each cue's distance and evidence [2, N, N, 3] in both directions. NaN where a clip has no track."""
    sides = [
        {row: Placed(Signature.of(clip[name]), camera, 0.0) for row, clip in enumerate(clips) if clip}
        for camera, clips in zip("ab", zip(*pairs, strict=True), strict=True)
    ]
    distances, evidence_s = np.full((2, 2, len(pairs), len(pairs), len(CUES)), np.nan)
    for direction, (probes, others) in enumerate((sides, sides[::-1])):
        gallery, columns = Gallery.of(list(others.values())), np.array(list(others))
        for row, probe in probes.items():
            found = compare(probe, gallery, align="start", cues=CUES if name == WEIGHTED else ["pose"])
            distances[direction, row, columns[found.index]] = found.distances
            evidence_s[direction, row, columns[found.index]] = found.evidence_s
    return distances, evidence_s
