"""What training sees: random events, and episodes filmed at them."""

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
_ACTIVITIES: dict[Activity, float] = {"walk": 0.52, "stand": 0.14, "sport": 0.18, "any": 0.16}
# Few kinds of light, so that a batch holds many different people under each.
_LIGHTS = (*[(1, 1, 1)] * 10, (0.45, 0.6, 0.85), (0.85, 0.72, 0.55), (0.6, 0.6, 0.6))
_EXTRAS = 7


class Event:
    """People who do the same sort of thing, in similar clothes and under one light, among extras."""

    def __init__(self, rng: np.random.Generator, cast: Cast, subjects: int) -> None:
        self._rng, self._photos = rng, cast.photos
        self._light, dark = _LIGHTS[rng.integers(len(_LIGHTS))], rng.choice([0.3, 0.9])
        activity = rng.choice(list(_ACTIVITIES), p=list(_ACTIVITIES.values()))
        slow_motion = rng.random() < (0.3 if activity == "sport" else 0.06)
        self._playback = rng.uniform(0.35, 0.8) if slow_motion else 1.0
        kits = np.array([kit(rng, dark) for _ in range(subjects + _EXTRAS)])
        # Garments shared with the first person: the appearance feature must find the small differences.
        kits = np.where(rng.random((len(kits), 2, 1)) < 0.3, kits[0], kits)
        people = [_someone(rng, cast, colours) for colours in kits]
        activities = [activity] * subjects + list(rng.choice(["walk", "walk", "stand", activity], _EXTRAS))
        movements = [cast.repertoire.perform(rng, doing, _DURATION_S) for doing in activities]
        self.people, self.movements = people[:subjects], movements[:subjects]
        self._extras = list(zip(people, movements, strict=True))[subjects:]

    def film(self, person: Avatar, movement: CubicSpline) -> tuple[Floats, Shot]:
        """One shot, with a camera, surroundings and frame rate of its own, and its times."""
        rng = self._rng
        fps, conditions = float(rng.choice(_RATES)), self._conditions()
        times_s = rng.uniform(0.05, _LATEST_START_S) + np.arange(FRAMES) / fps
        true_s = self._playback * (times_s + rng.normal(0, 0.012))  # clocks never quite agree
        chosen = [self._extras[index] for index in rng.permutation(_EXTRAS)[: conditions.extras]]
        subject, *extras = (animate(who, does(true_s)) for who, does in [(person, movement), *chosen])
        return times_s, shoot(rng, subject, extras, self._photos, fps, conditions)

    def _conditions(self) -> Conditions:
        rng = self._rng
        crowded = rng.random() < 0.55
        return Conditions(
            bearing=rng.uniform(-np.pi, np.pi),
            person_px=log_uniform(rng, 40, 400) if rng.random() < 0.5 else rng.uniform(60, 160),
            worn=rng.random() < 0.45,
            in_front=int(rng.choice([0, 1, 1, 1, 2, 2, 3])) * crowded,
            behind=int(rng.integers(4 if crowded else 2)),
            obstacles=int(rng.random() < 0.12),
            cut_off=rng.random() < 0.3,
            light=self._light,
        )


def episode(rng: np.random.Generator, cast: Cast) -> Episode:
    """Two movements, each made by two people, in four unrelated shots.

    Shots [m, 0] and [m, 1] share a movement and nothing else, and shots [0, p] and [1, p] share a person and
    nothing else. So the motion feature cannot learn clothes, nor the appearance feature movement.
    """
    event = Event(rng, cast, subjects=2)
    return [event.film(person, movement) for movement in event.movements for person in event.people]


def _someone(rng: np.random.Generator, cast: Cast, colours: Floats) -> Avatar:
    avatar = reshape(rng, cast.avatars[rng.integers(len(cast.avatars))])
    return dress(rng, avatar, colours) if rng.random() < 0.85 else avatar
