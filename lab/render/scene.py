"""Render a whole scene: people in dark suits, filmed by head cameras, with true boxes.

python -m lab.render.scene SOURCE FOLDER --people 12 --cameras 4 --seconds 60
"""

import csv
import json
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import typer
from rich.progress import track
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats, Ints, Pixels
from crossview.skeleton import Joint
from crossview.tracking.boxes import areas
from lab.render.actors import Actor, animate
from lab.render.cameras import Camera, worn
from lab.render.cast import Cast
from lab.render.encode import write_video
from lab.render.geometry import about, unit, wander
from lab.render.mesh import Part
from lab.render.places import random_place
from lab.render.stage import Stage

_ELBOW_ROOM_M = 0.9
_HALF_WIDTH = 0.8  # of the image, in focal lengths
_LABEL_EVERY_S = 1.0
_LEAST_SHOWN = 0.3  # of a box's area: a person in plain view fills about 0.45


@dataclass(frozen=True, eq=False)
class Picture:
    """One frame and the truth about its P people.

    Attributes:
        boxes: [P, 4] each whole person, hidden or not, and not cut to the frame.
        labels: As in `Stage.film`, at the size drawn.
    """

    image: Pixels
    boxes: Floats
    labels: Ints

    def shown(self) -> Floats:
        """[P] the share of each box in which its person is seen."""
        counts = np.bincount(self.labels[self.labels > 0] // len(Part), minlength=len(self.boxes))
        return np.asarray(counts * (len(self.image) / len(self.labels)) ** 2 / areas(self.boxes))


def render_scene(
    source: Path,
    folder: Path,
    people: int = 4,
    cameras: int = 2,
    seconds: float = 6,
    fps: int = 25,
    height: int = 360,
    seed: int = 0,
) -> None:
    """Write a video for each camera, `starts.json` and `labels.csv`. Only held-out people appear."""
    rng, cast = np.random.default_rng(seed), Cast.load(source, "held-out", cell_m=0.012)
    times_s, radius_m = np.arange(round(seconds * fps)) / fps, 1.1 * np.sqrt(people)
    performances = [
        cast.repertoire.perform(rng, "walk", seconds + 5, radius_m)(times_s + 5) for _ in range(people)
    ]
    suits = rng.choice(len(cast.suits), people, replace=people > len(cast.suits))
    actors = keep_apart(
        [animate(cast.suits[suit], joints) for suit, joints in zip(suits, performances, strict=True)], fps
    )
    stage = Stage(random_place(rng, cast.photos, radius_m + 9, clutter=0.7), actors)
    middle = np.mean([actor.joints[:, Joint.PELVIS] for actor in actors], axis=0)
    size = (height * 16 // 9 // 2 * 2, height)

    folder.mkdir(parents=True, exist_ok=True)
    names, labels = string.ascii_lowercase[:cameras], list[list[object]]()
    for index, name in enumerate(names):
        head = stroll(rng, times_s, index * 2 * np.pi / max(cameras, 3), radius_m + 3.3)
        camera = worn(rng, head, middle, fps, barrel=0.15, shake=0.6)
        pictures = film(stage, camera, size, _HALF_WIDTH, np.exp(rng.normal(0, 0.05, 3)))
        frames = _labelled(pictures, fps, name, labels)
        write_video(folder / f"{name}.mp4", track(frames, f"Camera {name}", len(times_s)), fps)
    (folder / "starts.json").write_text(json.dumps(dict.fromkeys(names, 0)) + "\n")
    with (folder / "labels.csv").open("w", newline="") as file:
        header = ["moment", "camera", "time_s", "person", "left", "top", "width", "height"]
        csv.writer(file, lineterminator="\n").writerows([header, *labels])


def film(
    stage: Stage, camera: Camera, size: tuple[int, int], half_width: float, tint: Floats, fineness: float = 2
) -> Iterator[Picture]:
    """Frames of `size` (width, height), drawn at `fineness` times that. `half_width` is in focal lengths."""
    window = 2 * half_width * np.array([-0.5, -0.5 * size[1] / size[0], 1, size[1] / size[0]])
    outlines = [
        (camera.project(actor.outline()) - window[:2]) * size[0] / window[2] for actor in stage.actors
    ]
    lows = np.stack([points.min(1) for points in outlines], axis=1)
    highs = np.stack([points.max(1) for points in outlines], axis=1)
    drawn = (round(fineness * size[0]), round(fineness * size[1]))
    canvases = stage.film(camera, np.tile(window, (len(lows), 1)), drawn)
    for canvas, low, high in zip(canvases, lows, highs, strict=True):
        colours = cv2.resize(canvas.colours, size, interpolation=cv2.INTER_AREA)
        image = np.asarray(cv2.convertScaleAbs(cv2.transform(colours, np.diag(255 * tint))), np.uint8)
        yield Picture(image, np.hstack([low, high - low]), canvas.labels)


def _labelled(
    pictures: Iterator[Picture], fps: int, camera: str, labels: list[list[object]]
) -> Iterator[Pixels]:
    """Pass each image on, adding to `labels` the people who show well in it."""
    for frame, picture in enumerate(pictures):
        moment, phase = divmod(frame, round(_LABEL_EVERY_S * fps))
        if phase == fps // 2:
            for person in np.flatnonzero(picture.shown() > _LEAST_SHOWN):
                corners = picture.boxes[person].reshape(2, 2).cumsum(0)
                low, high = np.clip(corners, 0, picture.image.shape[1::-1]).round().astype(int)
                labels.append([moment, camera, round(frame / fps, 3), person, *low, *(high - low)])
        yield picture.image


def stroll(rng: np.random.Generator, times_s: Floats, bearing: float, radius_m: float) -> Floats:
    """The head [T, 3] of someone who walks slowly round the group."""
    bearings = bearing + 0.08 * times_s + 0.05 * wander(rng, times_s.shape, 2 / times_s[1])
    bob = 0.015 * np.sin(2 * np.pi * rng.uniform(1.3, 1.7) * times_s)
    return np.asarray(about(1, bearings) @ [0, 1.65, radius_m] + np.outer(bob, [0, 1, 0]))


def keep_apart(actors: list[Actor], fps: int) -> list[Actor]:
    """Bend the actors' paths a little, so that nobody walks through another."""
    spots = np.stack([actor.joints[:, Joint.PELVIS] * [1, 0, 1] for actor in actors], axis=1)
    shifts = np.zeros_like(spots)
    for _ in range(60):
        gaps = (spots + shifts)[:, :, None] - (spots + shifts)[:, None]
        push = unit(gaps) * np.maximum(_ELBOW_ROOM_M - np.linalg.norm(gaps, axis=-1, keepdims=True), 0)
        shifts += 0.5 * gaussian_filter1d(push.sum(2), 0.7 * fps, axis=0, mode="nearest")
    return [actor.moved(0, shifts[:, index, None]) for index, actor in enumerate(actors)]


if __name__ == "__main__":
    typer.run(render_scene)
