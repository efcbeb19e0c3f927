"""Made-up people whose features are known functions of time, for testing what is built on tracks."""

from dataclasses import dataclass

import numpy as np

from crossview.arrays import Floats
from crossview.matching import Calibration, CueScale, Placed, Signature
from crossview.methods import DEFAULT_METHOD, VERSIONS
from crossview.skeleton import JOINTS
from crossview.track import Track

VERSION = VERSIONS[DEFAULT_METHOD]
CALIBRATION = Calibration(CueScale(25, 0.7, 0.75), CueScale(10, 0.4, 0.3), CueScale(60, 0.12, 0.75))
"""Scales that suit the actors, so that refitting the shipped ones changes no test of the logic."""


def _waves(seed: int, times_s: Floats, width: int) -> Floats:
    """[T, width] of unit variance that never repeats, at about the pace of walking."""
    rng = np.random.default_rng(seed)
    hertz, phase = rng.uniform(0.3, 2.2, (3, width)), rng.uniform(0, 2 * np.pi, (3, width))
    return np.sqrt(2 / 3) * np.sin(2 * np.pi * hertz * times_s[:, None, None] + phase).sum(1)


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@dataclass(frozen=True)
class Actor:
    """Actors with one `seed` move alike; those with one `kit` dress alike."""

    seed: int
    kit: int | None = None

    def track(
        self,
        enters_s: float = 0,
        leaves_s: float = 4,
        *,
        clip_start_s: float = 0,
        fps: float = 12.5,
        noise: float = 0.3,
        weight: float = 0.9,
        view: int = 0,
        cast: Floats | float = 0.0,
        heading: float = 0.0,
    ) -> Track:
        """What a clip that truly starts at `clip_start_s` sees between two true times."""
        true_s = np.arange(enters_s, leaves_s, 1 / fps)
        count, rng = len(true_s), np.random.default_rng([self.seed, view])
        motion = _waves(self.seed, true_s, 32) + noise * rng.normal(size=(count, 32))
        pose = _waves(self.seed + 10**6, true_s, JOINTS * 3) + noise * rng.normal(size=(count, JOINTS * 3))
        outfit = _unit(
            np.random.default_rng([self.seed if self.kit is None else self.kit, 7]).normal(size=64)
        )
        box = np.array([60.0 * (self.seed % 20), 40, 50, 120], np.float32)
        return Track(
            VERSION,
            times_s=true_s - clip_start_s,
            boxes=np.tile(box, (count, 1)),
            keypoints=np.tile(box[:2] + box[2:] * np.linspace(0.1, 0.9, JOINTS)[:, None], (count, 1, 1)),
            keypoint_errors=np.full((count, JOINTS), box[3]),  # they lie on a line, whatever the pose
            pose=0.07 * pose.reshape(count, JOINTS, 3),
            confidence=np.full((count, JOINTS), weight),
            heading=np.full(count, heading),
            motion=weight * _unit(motion),
            appearance=weight * _unit(outfit + cast + noise / 8 * rng.normal(size=(count, 64))),
        )

    def seen(
        self,
        camera: str,
        enters_s: float = 0,
        leaves_s: float = 4,
        *,
        clip_start_s: float = 0,
        clock_error_s: float = 0,
        **looks: float | Floats,
    ) -> Placed:
        """The track in a scene, from a camera whose clock is `clock_error_s` ahead."""
        track = self.track(enters_s, leaves_s, clip_start_s=clip_start_s, view=ord(camera[0]), **looks)
        return Placed(Signature.of(track), camera, clip_start_s + clock_error_s)
