"""What training sees: random events, and episodes filmed at them."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from crossview.arrays import Floats
from lab.render.actors import animate
from lab.render.avatars import Avatar
from lab.render.cast import Cast
from lab.render.geometry import log_uniform
from lab.render.motion import Activity
from lab.render.outfits import dress, kit, reshape
from lab.render.shots import Conditions, Shot, shoot

FRAMES = 48
Episode = list[tuple[Floats, Shot]]  # each shot with its times

_RATES = (10, 10, 12, 12.5, 12.5, 12.5, 15, 15, 16)  # what analysis makes of 10 to 120 fps
_LATEST_START_S = 1.4  # two cameras never pick a person up at the same moment
_DURATION_S = _LATEST_START_S + FRAMES / min(_RATES)
_GESTURING = {"walk": 0.08, "stand": 0.35, "any": 0.15}  # the share whose arms do something else
_ROAM_M = {"run": 5.0, "sport": 5.0}
# Few kinds of light, so that a batch holds many different people under each.
_LIGHTS = (*[(1, 1, 1)] * 10, (0.45, 0.6, 0.85), (0.85, 0.72, 0.55), (0.6, 0.6, 0.6))
_EXTRAS = 7


@dataclass(frozen=True)
class Mix:
    """What events are like: each activity's share, how readily others get in the way, and a shot's length."""

    activities: dict[Activity, float]
    crowding: float
    frames: int


MIXES = {
    "crowds": Mix(
        {"walk": 0.48, "run": 0.06, "stand": 0.09, "gesture": 0.1, "sport": 0.16, "any": 0.11}, 1.0, FRAMES
    ),
    # A joint's place is learned from many different poses in plain view, and not from long shots.
    "poses": Mix(
        {"walk": 0.18, "run": 0.07, "stand": 0.08, "gesture": 0.22, "sport": 0.27, "any": 0.18}, 0.35, 16
    ),
}


class Event:
    """People who do the same sort of thing, in similar clothes and under one light, among extras."""

    def __init__(self, rng: np.random.Generator, cast: Cast, subjects: int, mix: Mix) -> None:
        self._rng, self._photos, self._mix = rng, cast.photos, mix
        self._light, dark = _LIGHTS[rng.integers(len(_LIGHTS))], rng.choice([0.3, 0.9])
        activity = rng.choice(list(mix.activities), p=list(mix.activities.values()))
        self._walking = activity == "walk"
        slow_motion = rng.random() < (0.3 if activity in ("run", "sport") else 0.06)
        self.playback = rng.uniform(0.35, 0.8) if slow_motion else 1.0
        kits = np.array([kit(rng, dark) for _ in range(subjects + _EXTRAS)])
        # Garments in common: the appearance feature must find the small differences.
        kits = np.where(rng.random((len(kits), 2, 1)) < 0.45, kit(rng, dark), kits)
        people = [_someone(rng, cast, colours) for colours in kits]
        activities = [activity] * subjects + list(rng.choice(["walk", "walk", "stand", activity], _EXTRAS))
        movements = [_movement(rng, cast, doing) for doing in activities]
        self.people, self.movements = people[:subjects], movements[:subjects]
        self._extras = list(zip(people, movements, strict=True))[subjects:]

    def film(self, person: Avatar, movement: CubicSpline) -> tuple[Floats, Shot]:
        """One shot, with a camera, surroundings and frame rate of its own, and its times."""
        rng, frames = self._rng, self._mix.frames
        fps, conditions = float(rng.choice(_RATES)), self._conditions()
        times_s = rng.uniform(0.05, _DURATION_S - frames / min(_RATES)) + np.arange(frames) / fps
        true_s = self.playback * (times_s + rng.normal(0, 0.012))  # clocks never quite agree
        chosen = [self._extras[index] for index in rng.permutation(_EXTRAS)[: conditions.extras]]
        subject, *extras = (animate(who, does(true_s)) for who, does in [(person, movement), *chosen])
        return times_s, shoot(rng, subject, extras, self._photos, fps, conditions)

    def _conditions(self) -> Conditions:
        rng = self._rng
        odds = np.array([0.62, 0.03] if self._walking else [0.35, 0.12]) * [self._mix.crowding, 1]
        crowded, close = rng.random() < odds
        return Conditions(
            bearing=rng.uniform(-np.pi, np.pi),
            person_px=log_uniform(rng, 40, 400) if rng.random() < 0.4 else rng.uniform(85, 220),
            worn=rng.random() < 0.45,
            in_front=int(rng.choice([0, 1, 1, 1, 2, 2, 3])) * crowded,
            behind=int(rng.integers(4 if crowded else 2)),
            obstacles=int(rng.random() < 0.12),
            cut_edges=int(rng.choice(3, p=[0.15, 0.45, 0.4] if close else [0.74, 0.22, 0.04])),
            close=close,
            roll=np.clip(rng.normal(0, 0.45), -0.8, 0.8) * (rng.random() < 0.06),
            light=self._light,
        )


def episodes(rng: np.random.Generator, cast: Cast, mix: Mix) -> list[Episode]:
    """One event's episodes. Each is two movements, each made by two people, in four unrelated shots.

    Shots [m, 0] and [m, 1] share a movement and nothing else, and shots [0, p] and [1, p] share a person and
    nothing else. So the motion feature cannot learn clothes, nor the appearance feature movement.
    """
    event = Event(rng, cast, 4, mix)
    return [
        [event.film(person, movement) for movement in event.movements[two] for person in event.people[two]]
        for two in (slice(2), slice(2, 4))
    ]


def _movement(rng: np.random.Generator, cast: Cast, activity: Activity) -> CubicSpline:
    gesturing = rng.random() < _GESTURING.get(activity, 0)
    return cast.repertoire.perform(rng, activity, _DURATION_S, _ROAM_M.get(activity, np.inf), gesturing)


def _someone(rng: np.random.Generator, cast: Cast, colours: Floats) -> Avatar:
    avatar = reshape(rng, cast.avatars[rng.integers(len(cast.avatars))])
    return dress(rng, avatar, colours) if rng.random() < 0.85 else avatar
