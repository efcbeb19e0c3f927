"""Fit the constants that turn a method's distances into evidence, on freshly rendered events.

python -m lab.train.calibrate SOURCE learned
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from rich.progress import track
from scipy.optimize import minimize

from crossview.arrays import Bools, Floats
from crossview.cues.shipped import WEIGHTS_DIR
from crossview.matching import CUES, Calibration, Comparison, Gallery, Placed, Signature, compare
from crossview.matching.calibration import CueScale
from crossview.methods import Method, MethodName, load_method
from crossview.models import Runtime
from crossview.track import Track
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, Crops
from lab.render.cast import Cast
from lab.train.episodes import FRAMES, MIXES, Event

# The only numbers here that were chosen on real footage, where people's movements are less alike.
_REAL_GAINS = {("learned", "motion"): 2.4, ("learned", "pose"): 1.5}
_PEOPLE = 8
_GLIMPSES = (6, 12, 24)  # moments in a short track, so that the fit learns what brevity costs
_STRANGERS = 30  # to each right candidate: the fit should be best where a match is decided
_ROUNDS = 4  # the motion distance depends a little on its own scale, so measuring and fitting take turns


class _Trial(NamedTuple):
    probe: Placed
    gallery: Gallery
    answer: int


def calibrate(source: Path, method: MethodName, events: int = 32, seed: int = 0) -> None:
    """Rewrite the method's entry in `crossview/weights/calibration.json`."""
    cast, loaded = Cast.load(source, "held-out"), load_method(method, Runtime())
    rngs = np.random.default_rng(seed).spawn(events)
    trials = [trial for rng in track(rngs, "Filming") for trial in _trials(rng, cast, loaded)]
    calibration = Calibration.of(loaded.version)
    for _ in range(_ROUNDS):
        calibration = fit(*_measure(trials, calibration))
    path = WEIGHTS_DIR / "calibration.json"
    constants = json.loads(path.read_text())
    for cue, scale in asdict(calibration).items():
        scale["gain"] *= _REAL_GAINS.get((method, cue), 1)
        constants[method][cue] = {name: float(f"{value:.3g}") for name, value in scale.items()}
    path.write_text(json.dumps(constants, indent=2) + "\n")


def fit(distances: Floats, evidence_s: Floats, same: Bools) -> Calibration:
    """The scales under which summed support [N, 3] is the log-likelihood ratio of `same` [N].

    Each cue is first fitted alone, for its neutral distance. The gains are then fitted together,
    since motion and pose largely say the same thing.
    """
    sign, weight = np.where(same, 1, -1), np.where(same, 1 / same.sum(), _STRANGERS / (~same).sum())

    def loss(support: Floats) -> float:
        return float(weight @ np.logaddexp(0, -sign * (support - np.log(_STRANGERS))))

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


def _trials(rng: np.random.Generator, cast: Cast, method: Method) -> Iterator[_Trial]:
    """Everyone at one event from one camera, whole and in a glimpse, against everyone there from another."""
    event = Event(rng, cast, _PEOPLE, MIXES["crowds"])
    whole = np.tile([0.0, 0, CROP_WIDTH, CROP_HEIGHT], (FRAMES, 1))
    shots = (map(event.film, event.people, event.movements) for _ in range(2))
    cameras = [[Crops(times_s, whole, whole, shot.images) for times_s, shot in each] for each in shots]
    tracks = [method.describe(people) for people in cameras]
    for people, probes, others in zip(cameras, tracks, tracks[::-1], strict=True):
        gallery = Gallery(map(_placed, others))
        # A short track is described by itself: cut from a long one, it would know what came before and after.
        glimpses = method.describe([_glimpse(rng, crops) for crops in people])
        for index, probe in (*enumerate(probes), *enumerate(glimpses)):
            yield _Trial(_placed(probe), gallery, index)


def _measure(trials: Sequence[_Trial], calibration: Calibration) -> tuple[Floats, Floats, Bools]:
    each = [compare(probe, gallery, align="clock", calibration=calibration) for probe, gallery, _ in trials]
    found = Comparison.concatenate(each)
    answers = np.repeat([trial.answer for trial in trials], _PEOPLE)
    return found.distances, found.evidence_s, found.index == answers


def _glimpse(rng: np.random.Generator, crops: Crops) -> Crops:
    """A few moments from the middle, which the other camera is likely to have seen too."""
    length = rng.choice(_GLIMPSES)
    part = slice((FRAMES - length) // 2, (FRAMES + length) // 2)
    return Crops(crops.times_s[part], crops.boxes[part], crops.windows[part], crops.images[part])


def _placed(seen: Track) -> Placed:
    return Placed(Signature.of(seen), "", 0.0)


if __name__ == "__main__":
    typer.run(calibrate)
