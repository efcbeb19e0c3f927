"""An episode: two movements, each made by two people, in four unrelated shots.

Shots [m, 0] and [m, 1] share a movement and nothing else, and shots [0, p] and [1, p] share a person and
nothing else. So the motion feature cannot learn clothes, nor the appearance feature movement.
"""

import numpy as np

from crossview.arrays import Floats
from lab.render.actors import animate
from lab.render.avatars import Avatar
from lab.render.cast import Cast
from lab.render.geometry import log_uniform
from lab.render.motion import Activity
from lab.render.outfits import dress, reshape
from lab.render.shots import Conditions, Shot, shoot

FRAMES = 48
Episode = list[tuple[Floats, Shot]]  # each shot with its times

_RATES = (10, 10, 12, 12.5, 12.5, 12.5, 15, 15, 16)  # what analysis makes of 10 to 120 fps
_DURATION_S = FRAMES / min(_RATES) + 0.3
_ACTIVITIES: tuple[Activity, ...] = (*["walk"] * 11, *["stand"] * 3, *["sport"] * 3, *["any"] * 3)  # type: ignore[assignment]
# Few kinds of light, so that a batch holds many different people under each.
_LIGHTS = (*[(1, 1, 1)] * 10, (0.45, 0.6, 0.85), (0.85, 0.72, 0.55), (0.6, 0.6, 0.6))
_EXTRAS = 7


def episode(rng: np.random.Generator, cast: Cast) -> Episode:
    dark, light = rng.choice([0.3, 0.9]), _LIGHTS[rng.integers(len(_LIGHTS))]
    activity = _ACTIVITIES[rng.integers(len(_ACTIVITIES))]
    people = [_someone(rng, cast, dark) for _ in range(2 + _EXTRAS)]
    activities: list[Activity] = [activity, activity]
    activities += [("walk", "walk", "stand", activity)[rng.integers(4)] for _ in range(_EXTRAS)]
    movements = [cast.repertoire.perform(rng, doing, _DURATION_S) for doing in activities]
    shots = []
    for movement in movements[:2]:
        for person in people[:2]:
            fps, conditions = float(rng.choice(_RATES)), _conditions(rng, light)
            times_s = rng.uniform(0.05, 0.15) + np.arange(FRAMES) / fps
            chosen = 2 + rng.permutation(_EXTRAS)[: 1 + conditions.in_front + conditions.behind]
            extras = [animate(people[index], movements[index](times_s)) for index in chosen]
            subject = animate(person, movement(times_s + rng.normal(0, 0.012)))  # clocks never quite agree
            shots.append((times_s, shoot(rng, subject, extras, cast.photos, fps, conditions)))
    return shots


def _someone(rng: np.random.Generator, cast: Cast, dark: float) -> Avatar:
    avatar = reshape(rng, cast.avatars[rng.integers(len(cast.avatars))])
    return dress(rng, avatar, dark) if rng.random() < 0.85 else avatar


def _conditions(rng: np.random.Generator, light: tuple[float, float, float]) -> Conditions:
    crowded = rng.random() < 0.55
    return Conditions(
        bearing=rng.uniform(-np.pi, np.pi),
        person_px=log_uniform(rng, 40, 400) if rng.random() < 0.5 else rng.uniform(60, 140),
        worn=rng.random() < 0.45,
        in_front=int(rng.choice([0, 1, 1, 1, 2, 2, 3])) * crowded,
        behind=int(rng.integers(4 if crowded else 2)),
        obstacles=int(rng.random() < 0.12),
        cut_off=rng.random() < 0.3,
        light=light,
    )
