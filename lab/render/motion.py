"""Endless new movement from a fixed set of takes: spliced, retimed, mirrored and steered."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Bools, Floats, Ints
from crossview.skeleton import JOINTS, MIRRORED, Joint
from lab.mocap import FPS, Take
from lab.render.geometry import about, facing, frame, rotate, wander

Activity = Literal["walk", "run", "stand", "gesture", "sport", "any"]

LEG_M = 0.86  # every take is scaled to this hip-to-ankle length
_PLAIN_WALK = re.compile(
    r"^(slow|normal|regular|brisk)? ?walk(ing)?$|wander|turn|figure|8$|story|veer|casual", re.I
)
_SPORT = re.compile(
    r"run|jog|ball|box|jump|kick|punch|danc|dribbl|avoid|duck |sidestep|swing$|fensive|feint|drive", re.I
)
_LEAST_RUN = 12  # frames played before the next splice
_FASTEST_MPS = 7  # a step beyond this is a fault in the capture
_STRIDES = {"walk": (0.65, 1.1), "run": (0.6, 1.0)}  # as a share of the captured: actors stride out
# Left elbow and wrist from the shoulder, in the chest's frame: mocap actors always swing their arms.
_HELD_ARMS = np.array(
    [
        [[0.07, -0.26, -0.08], [0.00, -0.44, 0.08]],  # hand in a pocket
        [[0.09, -0.24, -0.10], [-0.02, -0.36, 0.10]],  # in a coat pocket
        [[0.04, -0.28, -0.02], [0.05, -0.52, 0.03]],  # carrying a bag
        [[0.03, -0.27, 0.02], [-0.12, -0.20, 0.22]],  # holding a phone or cup
        [[0.02, -0.25, 0.10], [-0.22, -0.20, 0.18]],  # folded
        [[0.04, -0.25, -0.12], [-0.13, -0.43, -0.17]],  # behind the back
        [[0.06, -0.18, 0.19], [-0.06, 0.05, 0.14]],  # at the ear
    ]
)
_HELD_ARM_ODDS = np.array([4, 4, 2, 2, 1, 1, 0.5]) / 14.5


class Repertoire:
    """Takes as steps that can be chained: each frame is a pose, a move and a turn in the body's own frame."""

    def __init__(self, takes: Sequence[Take]) -> None:
        takes = [take for take in takes if len(take.joints) > _LEAST_RUN]
        steps = [_steps(take.joints) for take in takes]
        self._steps = np.concatenate(steps)
        pools = [_pools(take, step) for take, step in zip(takes, steps, strict=True)]
        self._left: dict[str, Ints] = {}
        self._odds: dict[str, Floats] = {}
        for activity in pools[0]:
            left = [_frames_left(pool[activity] > 0) for pool in pools]
            # Short takes count for more than their length, as they hold most of the subjects.
            odds = [
                pool[activity] * (run >= _LEAST_RUN) / np.sqrt(len(run))
                for pool, run in zip(pools, left, strict=True)
            ]
            self._left[activity], self._odds[activity] = np.concatenate(left), np.concatenate(odds).cumsum()

    def perform(
        self,
        rng: np.random.Generator,
        activity: Activity,
        duration_s: float,
        roam_m: float = np.inf,
        gesturing: bool = False,
    ) -> CubicSpline:
        """A movement from the origin, as a function from seconds to world joints [J, 3].

        The performer turns back on getting farther than about `roam_m` from the origin.
        When `gesturing`, the arms come from other takes than the rest of the body.
        """
        count = int(duration_s * FPS) + 3
        pace = rng.uniform(0.8, 1.2) * np.exp(rng.uniform(0, 0.1) * wander(rng, (count,), FPS))
        spliced = self._splice(rng, activity, int(pace.sum()) + 3)
        steps = CubicSpline(np.arange(len(spliced)), spliced)(pace.cumsum())
        pose, move, turn = steps[:, :-3].reshape(-1, JOINTS, 3), steps[:, -3:-1], steps[:, -1] * pace
        if rng.random() < 0.5:
            pose, move, turn = pose[:, MIRRORED] * [-1, 1, 1], move * [-1, 1], -turn
        if activity in _STRIDES:
            stride = rng.uniform(*_STRIDES[activity])
            usual = gaussian_filter1d(pose, FPS / 2, axis=0)
            pose, move = usual + stride * (pose - usual), stride * move
        if gesturing:
            _graft_arms(rng, pose, self._splice(rng, "gesture", count)[:, :-3].reshape(-1, JOINTS, 3))
        elif activity in ("walk", "stand", "any") and rng.random() < 0.4:
            _hold_arms(rng, pose)
        move = move * pace[:, None]
        moving = np.minimum(np.linalg.norm(move, axis=1) * FPS, 1)
        turn = turn + moving * rng.uniform(0, 0.6) / FPS * wander(rng, (count,), 0.6 * FPS)
        position, heading = _travel(move, turn, moving, rng.uniform(-np.pi, np.pi), roam_m)
        return CubicSpline(
            np.arange(count) / FPS, rotate(about(1, heading)[:, None], pose) + position[:, None]
        )

    def _splice(self, rng: np.random.Generator, activity: Activity, count: int) -> Floats:
        odds, left = self._odds[activity], self._left[activity]
        played = np.empty((0, self._steps.shape[1]), np.float32)
        while len(played) < count:
            starts = np.searchsorted(odds, rng.random(300 if len(played) else 1) * odds[-1])
            if len(played):  # carry on from the likest pair of frames, and let the difference fade
                gaps = played[-2:] - self._steps[starts[:, None] + [0, 1]]
                best = ((gaps**2).sum((1, 2)) + 8 * (np.diff(gaps, axis=1) ** 2).sum((1, 2))).argmin()
                start, gap = starts[best] + 2, gaps[best, 1]
            else:
                start, gap = starts[0], np.zeros_like(self._steps[0])
            run = self._steps[start : start + min(left[start], rng.integers(2 * FPS, 8 * FPS))]
            played = np.concatenate(
                [played, run + gap * np.exp(-((np.arange(1, len(run) + 1)[:, None] / 6) ** 2))]
            )
        return played[:count]


def _steps(joints: Floats) -> Floats:
    """[T, 3J + 3]: the pose over its spot on the floor, the move in X and Z, and the turn."""
    leg = np.linalg.norm(np.diff(joints[:, Joint.LEFT_HIP : Joint.LEFT_TOE], axis=1), axis=2).sum(1).mean()
    joints = joints * (LEG_M / leg)
    heading = gaussian_filter1d(np.unwrap(facing(joints)), 2, mode="nearest")
    spot, back = joints[:, Joint.PELVIS] * [1, 0, 1], about(1, -heading)
    pose = rotate(back[:, None], joints - spot[:, None])
    move = rotate(back, np.diff(spot, axis=0, append=2 * spot[-1:] - spot[-2:-1]))
    return np.column_stack([pose.reshape(len(pose), -1), move[:, ::2], np.gradient(heading)]).astype(
        np.float32
    )


def _pools(take: Take, steps: Floats) -> dict[str, Floats]:
    """How well each frame [T] suits each activity; 0 is not at all."""
    pose = steps[:, :-3].reshape(-1, JOINTS, 3)
    speed = gaussian_filter1d(np.linalg.norm(steps[:, -3:-1], axis=1), 8, mode="nearest") * FPS
    grounded = gaussian_filter1d(pose[..., 1].min(1), 8, mode="nearest") < 0.25
    straddle = np.abs(pose[:, Joint.LEFT_ANKLE, 0] - pose[:, Joint.RIGHT_ANKLE, 0])
    upright = grounded & (pose[:, Joint.NECK, 1] > 1.25)
    plain = bool(_PLAIN_WALK.search(take.description)) and not re.search(
        "back|side|zombie", take.description, re.I
    )
    walks = (10.0 if plain else float(take.walk)) * (len(steps) > 2 * _LEAST_RUN)
    sporty = bool(_SPORT.search(take.description))
    sound = grounded & (np.linalg.norm(steps[:, -3:-1], axis=1) * FPS < _FASTEST_MPS)
    wrists = pose[:, [Joint.LEFT_WRIST, Joint.RIGHT_WRIST]]
    waving = gaussian_filter1d(np.linalg.norm(np.gradient(wrists, axis=0), axis=2).mean(1), 8) * FPS
    raised = np.clip(wrists[..., 1].max(1) - pose[:, Joint.PELVIS, 1], 0, 0.5)
    return {
        "walk": upright * (speed > 0.2) * (speed < 2) * walks,
        "run": sound * (pose[:, Joint.NECK, 1] > 1.1) * (speed > 1.5) * sporty * 1.0,
        "stand": upright * (speed < 0.4) * 1.0,
        "gesture": upright * (speed < 0.6) * (0.01 + np.minimum(waving, 1.5) * raised),
        "sport": sound * (0.3 + np.minimum(speed, 1.5) + 3 * straddle) * sporty,
        "any": sound * (1 + 4 * straddle + 2 * ~upright),
    }


def _frames_left(inside: Bools) -> Ints:
    """How many frames, each one included, until the next that is not inside."""
    index = np.arange(len(inside))
    return np.asarray(np.minimum.accumulate(np.where(inside, len(inside), index)[::-1])[::-1] - index)


def _chest(pose: Floats) -> Floats:
    """Its rotation [T, 3, 3]."""
    return frame(
        pose[:, Joint.LEFT_SHOULDER] - pose[:, Joint.RIGHT_SHOULDER],
        pose[:, Joint.NECK] - pose[:, Joint.PELVIS],
    )


def _graft_arms(rng: np.random.Generator, pose: Floats, donor: Floats) -> None:
    across = (_chest(pose) @ _chest(donor).mT)[:, None]
    for shoulder in (Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER):
        if rng.random() < 0.85:
            arm = slice(shoulder + 1, shoulder + 3)
            pose[:, arm] = pose[:, shoulder, None] + rotate(across, donor[:, arm] - donor[:, shoulder, None])


def _hold_arms(rng: np.random.Generator, pose: Floats) -> None:
    chest, held = _chest(pose), rng.choice(_HELD_ARMS, p=_HELD_ARM_ODDS)
    for shoulder, side in ((Joint.LEFT_SHOULDER, 1), (Joint.RIGHT_SHOULDER, -1)):
        if rng.random() < 0.8:
            offsets = (held + rng.normal(0, 0.02, (2, 3))) * [side, 1, 1]
            arm = pose[:, shoulder + 1 : shoulder + 3]
            arm += rng.uniform(0.8, 1) * (pose[:, shoulder, None] + rotate(chest[:, None], offsets) - arm)


def _travel(
    move: Floats, turn: Floats, moving: Floats, heading: float, roam_m: float
) -> tuple[Floats, Floats]:
    """Add up moves [T, 2] and turns [T] into positions [T, 3] and headings [T]."""
    spot, spots, headings = 0j, [], []  # z + ix, so that multiplying turns about Y
    for step, angle, pace in zip((move[:, 1] + 1j * move[:, 0]).tolist(), turn.tolist(), moving, strict=True):
        spots.append(spot)
        headings.append(heading)
        step *= np.exp(1j * heading)
        spot, heading = spot + step, heading + angle
        if (strayed := abs(spot) / roam_m - 0.6) > 0:
            heading += min(strayed, 0.5) * pace * np.clip(np.angle(-spot * step.conjugate()), -1, 1) * 4 / FPS
    return np.stack([np.imag(spots), np.zeros(len(spots)), np.real(spots)], axis=1), np.array(headings)
