"""The fitted constants that turn each cue's distance into evidence, and fuse the cues (Eq. 2)."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Literal, Self

import numpy as np

from crossview.arrays import Floats

Cue = Literal["motion", "appearance", "pose"]
CUES: tuple[Cue, ...] = ("motion", "appearance", "pose")
"""Every cue, in the order of the last axis of any array that has a value for each."""
MOTION, APPEARANCE, POSE = range(len(CUES))
TIMED = [MOTION, POSE]
"""The cues that compare an instant with the same instant."""


@dataclass(frozen=True)
class CueScale:
    """How to read one cue's distance.

    Attributes:
        gain: Log-likelihood ratio, of the same person against another, per unit of distance.
        neutral: The distance that speaks neither for nor against.
        prior_s: The evidence, in seconds at full weight, at which a distance is half believed.
    """

    gain: float
    neutral: float
    prior_s: float

    def belief(self, evidence_s: Floats) -> Floats:
        """How far a distance with this evidence is believed, in 0..1."""
        return np.asarray(evidence_s / (evidence_s + self.prior_s))

    def shrink(self, distance: Floats, evidence_s: Floats) -> Floats:
        """Draw distances towards neutral, so that what was barely seen is close to nothing."""
        return np.asarray(self.neutral + self.belief(evidence_s) * (distance - self.neutral))

    def support(self, distance: Floats, evidence_s: Floats) -> Floats:
        """The log-likelihood ratio of raw distances."""
        return self.gain * (self.neutral - self.shrink(distance, evidence_s))


@dataclass(frozen=True)
class Calibration:
    """A method's scales. Distances and evidence are [..., 3] in the order of `CUES`."""

    motion: CueScale
    appearance: CueScale
    pose: CueScale

    @staticmethod
    @cache
    def of(version: str) -> "Calibration":
        """The constants shipped for a version of a method, such as `learned-1`."""
        shipped = json.loads((files("crossview") / "weights" / "calibration.json").read_text())
        method = version.partition("-")[0]
        if method not in shipped:
            raise ValueError(f"there is no calibration for features of version {version!r}")
        return Calibration(**{cue: CueScale(**shipped[method][cue]) for cue in CUES})

    @property
    def scales(self) -> tuple[CueScale, ...]:
        return self.motion, self.appearance, self.pose

    @property
    def alpha(self) -> float:
        return self.appearance.gain / self.motion.gain

    @property
    def beta(self) -> float:
        return self.pose.gain / self.motion.gain

    def weighted(self, alpha: float, beta: float) -> Self:
        """The same scales with other weights in Eq. 2."""
        return replace(
            self,
            appearance=replace(self.appearance, gain=alpha * self.motion.gain),
            pose=replace(self.pose, gain=beta * self.motion.gain),
        )

    def shrink(self, distances: Floats, evidence_s: Floats) -> Floats:
        each = [scale.shrink(distances[..., at], evidence_s[..., at]) for at, scale in enumerate(self.scales)]
        return np.stack(each, axis=-1)

    def support(self, distances: Floats, evidence_s: Floats) -> Floats:
        """Each cue's log-likelihood ratio. Their sum falls linearly as the fused distance rises."""
        gains, neutrals = np.array([(scale.gain, scale.neutral) for scale in self.scales]).T
        return np.asarray(gains * (neutrals - self.shrink(distances, evidence_s)))

    def fuse(self, distances: Floats, evidence_s: Floats, cues: Collection[Cue] = CUES) -> Floats:
        """Eq. 2, D = D_M + alpha D_A + beta D_P, over the shrunk distances of the chosen cues."""
        weights = np.array([1, self.alpha, self.beta]) * [cue in cues for cue in CUES]
        return np.asarray(self.shrink(distances, evidence_s) @ weights)
