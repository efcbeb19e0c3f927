"""Fit the constants that turn a method's distances into evidence, on freshly rendered events.

python -m lab.train.calibrate SOURCE learned
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import typer
from rich.progress import track
from scipy.optimize import minimize

from crossview.arrays import Bools, Floats
from crossview.cues.shipped import WEIGHTS_DIR
from crossview.matching import CUES, Calibration, Placed, Signature, compare
from crossview.matching.calibration import CueScale
from crossview.methods import Method, MethodName, load_method
from crossview.models import Runtime
from crossview.track import Track
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, Crops
from lab.render.cast import Cast
from lab.train.episodes import FRAMES, Event

# The only two numbers here that were chosen on real footage: real clothes are more alike than rendered ones,
# and real people's movements less.
_REAL_GAINS = {("learned", "motion"): 1.4, ("learned", "appearance"): 0.6}
_PEOPLE = 8
_LENGTHS = (6, 12, 24, FRAMES, FRAMES)  # moments compared, so that the fit learns what brevity costs


def calibrate(source: Path, method: MethodName, events: int = 40, seed: int = 0) -> None:
    """Rewrite the method's entry in `crossview/weights/calibration.json`."""
    cast, loaded = Cast.load(source, "held-out"), load_method(method, Runtime())
    rngs = np.random.default_rng(seed).spawn(events)
    trials = [trial for rng in track(rngs, "Filming") for trial in _trials(rng, cast, loaded)]
    distances, evidence_s, same = map(np.concatenate, zip(*trials, strict=True))
    path = WEIGHTS_DIR / "calibration.json"
    constants = json.loads(path.read_text())
    for cue, scale in asdict(fit(distances, evidence_s, same)).items():
        scale["gain"] *= _REAL_GAINS.get((method, cue), 1)
        constants[method][cue] = {name: float(f"{value:.3g}") for name, value in scale.items()}
    path.write_text(json.dumps(constants, indent=2) + "\n")


def fit(distances: Floats, evidence_s: Floats, same: Bools) -> Calibration:
    """The scales under which summed support [N, 3] is the log-likelihood ratio of `same` [N].

    Each cue is first fitted alone, for its neutral distance. The gains are then fitted together,
    since motion and pose largely say the same thing.
    """
    sign, weight = np.where(same, 1, -1), np.where(same, 1 / same.sum(), 1 / (~same).sum())

    def loss(support: Floats) -> float:
        return float(weight @ np.logaddexp(0, -sign * support))

    def alone(cue: int) -> CueScale:
        measured, usual = (distances[:, cue], evidence_s[:, cue]), distances[:, cue].mean()
        start = np.log([3 / usual, usual, 0.3])
        bounds = [(None, None), (None, None), (np.log(0.05), np.log(3))]
        best = minimize(lambda logs: loss(CueScale(*np.exp(logs)).support(*measured)), start, bounds=bounds)
        return CueScale(*np.exp(best.x).tolist())

    scales = Calibration(*map(alone, range(len(CUES))))
    support = scales.support(distances, evidence_s)
    shares = minimize(
        lambda shares: loss(support @ shares), np.ones(len(CUES)), bounds=[(0.15, 1)] * len(CUES)
    ).x
    pairs = zip(shares.tolist(), scales.scales, strict=True)
    return Calibration(
        *(CueScale(share * scale.gain, scale.neutral, scale.prior_s) for share, scale in pairs)
    )


def _trials(rng: np.random.Generator, cast: Cast, method: Method) -> Iterator[tuple[Floats, Floats, Bools]]:
    """Everyone at one event from one camera, against everyone there from another."""
    event, whole = Event(rng, cast, _PEOPLE), np.tile([0.0, 0, CROP_WIDTH, CROP_HEIGHT], (FRAMES, 1))
    cameras = [list(map(event.film, event.people, event.movements)) for _ in range(2)]
    probes, others = (
        method.describe([Crops(times_s, whole, whole, shot.images) for times_s, shot in shots])
        for shots in cameras
    )
    for length in _LENGTHS:
        for index, probe in enumerate(probes):
            start = rng.integers(
                max(FRAMES * 2 // 3 - length, 0) + 1
            )  # where every frame rate still has frames
            found = compare(_placed(probe[start : start + length]), list(map(_placed, others)), align="clock")
            yield found.distances, found.evidence_s, found.index == index


def _placed(seen: Track) -> Placed:
    return Placed(Signature.of(seen), "", 0.0)


if __name__ == "__main__":
    typer.run(calibrate)
