"""Short films of every kind of crowd, with the truth about each person in each frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import find_objects

from crossview.arrays import Floats, Pixels
from crossview.skeleton import Joint
from crossview.video import frames
from lab.render.actors import Actor, animate
from lab.render.avatars import Avatar
from lab.render.cameras import Camera, aimed, worn
from lab.render.cast import Cast
from lab.render.encode import write_video
from lab.render.geometry import about, log_uniform
from lab.render.mesh import Part
from lab.render.motion import Activity
from lab.render.outfits import dress, kit, reshape
from lab.render.places import props, random_place
from lab.render.scene import Picture, film, keep_apart, stroll
from lab.render.stage import Stage

_SIZES = ((640, 360), (640, 360), (480, 384), (448, 448))
_LEAD_S = 4  # everyone starts on one spot, and takes this long to spread out
_FINENESS = 1.5


@dataclass(frozen=True, eq=False)
class Film:
    """T frames of P people.

    Attributes:
        boxes: [T, P, 4] each whole person.
        glimpses: [T, P, 4] the part of them that is seen.
        shown: [T, P] the share of the whole box in which they are seen. Plain view is about 0.45.
    """

    times_s: Floats
    images: list[Pixels]
    boxes: Floats
    glimpses: Floats
    shown: Floats

    @classmethod
    def read(cls, video: Path) -> Self:
        times_s, images = zip(*((frame.time_s, frame.image) for frame in frames(video)), strict=True)
        truth = np.load(video.with_suffix(".npy"))
        return cls(np.array(times_s), list(images), truth[..., :4], truth[..., 4:8], truth[..., 8])


def render_film(rng: np.random.Generator, cast: Cast, video: Path, seconds: float, fps: int) -> None:
    """Write a random film, and its truth beside it."""
    sport = rng.random() < 0.2
    people = int(rng.integers(3, 9) if sport else rng.integers(5, 15))
    times_s, radius_m = np.arange(round(seconds * fps)) / fps, rng.uniform(0.9, 1.3) * np.sqrt(people)
    standing = rng.choice([0, 0, 0.2, 0.7])
    actors = []
    for avatar in _avatars(rng, cast, people):
        activity: Activity = "sport" if sport else "stand" if rng.random() < standing else "walk"
        joints = cast.repertoire.perform(rng, activity, seconds + _LEAD_S, radius_m)(times_s + _LEAD_S)
        spot = rng.normal(0, 0.15 * radius_m if activity == "walk" else 0.4 * radius_m, 3) * [1, 0, 1]
        actors.append(animate(avatar, joints).moved(0, spot))
    spots = rng.normal(0, radius_m, (rng.integers(1, 5), 3)) * [1, 0, 1]
    place = random_place(rng, cast.photos, radius_m + rng.uniform(7, 12), rng.uniform(0.5, 1))
    stage = Stage(place, keep_apart(actors, fps), props(rng, spots) if rng.random() < 0.3 else None)
    camera, half_width = _camera(rng, actors, times_s, radius_m, sport)
    tint = np.exp(rng.normal(-0.05, 0.15) + rng.normal(0, 0.06, 3))
    pictures = film(stage, camera, _SIZES[rng.integers(len(_SIZES))], half_width, tint, _FINENESS)
    truth: list[Floats] = []

    def recorded(blur: float) -> Iterator[Pixels]:
        for picture in pictures:
            truth.append(np.column_stack([picture.boxes, _glimpses(picture), picture.shown()]))
            yield np.asarray(cv2.GaussianBlur(picture.image, (5, 5), blur), np.uint8)
        np.save(video.with_suffix(".npy"), np.array(truth, np.float32))

    write_video(video, recorded(log_uniform(rng, 0.2, 1)), fps, int(rng.integers(22, 32)))


def _avatars(rng: np.random.Generator, cast: Cast, people: int) -> list[Avatar]:
    """People in suits, a team in one kit, or a crowd that favours dark clothes."""
    if (kind := rng.random()) < 0.45:
        return [cast.suits[index] for index in rng.choice(len(cast.suits), people, replace=False)]
    bodies = [reshape(rng, cast.avatars[index]) for index in rng.integers(len(cast.avatars), size=people)]
    team = kit(rng, 0.5)
    return [dress(rng, body, team if kind < 0.65 else kit(rng, 0.65)) for body in bodies]


def _camera(
    rng: np.random.Generator, actors: list[Actor], times_s: Floats, radius_m: float, sport: bool
) -> tuple[Camera, float]:
    """A fixed camera, a spectator's or a player's, and half its width in focal lengths."""
    fps, bearing = 1 / times_s[1], rng.uniform(0, 2 * np.pi)
    middle = np.mean([actor.joints[:, Joint.PELVIS] for actor in actors], axis=0)
    if sport or (kind := rng.random()) < 0.1:
        head = stroll(rng, times_s, bearing, radius_m + rng.uniform(0.3, 2))
        lean = rng.normal([0.15, 0, 0], [0.15, 0.3, 0.15])
        return worn(rng, head, middle, fps, rng.uniform(0.15, 0.33), rng.uniform(1.5, 4.5), lean), 0.9
    if kind < 0.4:
        spot = about(1, bearing) @ [0, log_uniform(rng, 1.5, 4), radius_m + rng.uniform(1, 4)]
        target = middle.mean(0) + rng.normal(0, [0.7, 0.2, 0.7])
        spots, targets = np.repeat([[spot], [target]], len(times_s), axis=1)
        return aimed(spots, targets), rng.uniform(0.35, 0.7)
    head = stroll(rng, times_s, bearing, radius_m + rng.uniform(1.5, 4.5))
    return worn(rng, head, middle, fps, rng.uniform(0, 0.25), log_uniform(rng, 0.3, 1.5)), rng.uniform(
        0.55, 0.9
    )


def _glimpses(picture: Picture) -> Floats:
    people = np.where(picture.labels > 0, picture.labels // len(Part) + 1, 0)
    boxes = np.zeros_like(picture.boxes)
    for box, found in zip(boxes, find_objects(people, len(boxes)), strict=True):
        if found:
            rows, columns = found
            box[:] = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
    return boxes / _FINENESS
