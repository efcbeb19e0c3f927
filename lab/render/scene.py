"""Render a whole scene: people in dark suits, filmed by head cameras, with true boxes.

python -m lab.render.scene SOURCE FOLDER --people 12 --cameras 4 --seconds 60
"""

import csv
import json
import string
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import typer
from rich.progress import track
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats, Pixels
from crossview.skeleton import Joint
from lab.render.actors import Actor, animate
from lab.render.cameras import worn
from lab.render.cast import Cast
from lab.render.encode import write_video
from lab.render.geometry import about, unit, wander
from lab.render.mesh import Part
from lab.render.places import random_place
from lab.render.raster import Canvas
from lab.render.stage import Stage

_ELBOW_ROOM_M = 0.9
_HALF_WIDTH = 0.8  # of the image, in focal lengths
_LABEL_EVERY_S = 1.0
_LEAST_SHOWN = 0.3  # of a box's area: a person in plain view fills about 0.45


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
    actors = _keep_apart(
        [animate(cast.suits[suit], joints) for suit, joints in zip(suits, performances, strict=True)], fps
    )
    stage = Stage(random_place(rng, cast.photos, radius_m + 9, clutter=0.7), actors)
    middle = np.mean([actor.joints[:, Joint.PELVIS] for actor in actors], axis=0)
    size = (height * 16 // 9 // 2 * 2, height)
    window = 2 * _HALF_WIDTH * np.array([-0.5, -0.5 * height / size[0], 1, height / size[0]])

    folder.mkdir(parents=True, exist_ok=True)
    names, labels = string.ascii_lowercase[:cameras], list[list[object]]()
    for index, name in enumerate(names):
        head = _stroll(rng, times_s, index * 2 * np.pi / max(cameras, 3), radius_m + 3.3)
        camera = worn(rng, head, middle, fps, barrel=0.15, shake=0.6)
        points = [(camera.project(actor.outline()) - window[:2]) * size[0] / window[2] for actor in actors]
        canvases = stage.film(camera, np.tile(window, (len(times_s), 1)), (2 * size[0], 2 * size[1]))
        frames = _develop(canvases, np.exp(rng.normal(0, 0.05, 3)), points, fps, name, labels)
        write_video(folder / f"{name}.mp4", track(frames, f"Camera {name}", len(times_s)), fps)
    (folder / "starts.json").write_text(json.dumps(dict.fromkeys(names, 0)) + "\n")
    with (folder / "labels.csv").open("w", newline="") as file:
        header = ["moment", "camera", "time_s", "person", "left", "top", "width", "height"]
        csv.writer(file, lineterminator="\n").writerows([header, *labels])


def _develop(
    canvases: Iterator[Canvas],
    tint: Floats,
    outlines: list[Floats],
    fps: int,
    camera: str,
    labels: list[list[object]],
) -> Iterator[Pixels]:
    """Halve each canvas to a frame, adding to `labels` the people who show well in it."""
    for frame, canvas in enumerate(canvases):
        colours = cv2.resize(canvas.colours, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        moment, phase = divmod(frame, round(_LABEL_EVERY_S * fps))
        if phase == fps // 2:
            shown = np.bincount(canvas.labels[canvas.labels > 0] // len(Part), minlength=len(outlines)) / 4
            for person, points in enumerate(outlines):
                low, high = points[frame].min(0), points[frame].max(0)
                if shown[person] > _LEAST_SHOWN * np.prod(high - low):
                    low, high = np.clip([low, high], 0, colours.shape[1::-1]).round().astype(int)
                    labels.append([moment, camera, round(frame / fps, 3), person, *low, *(high - low)])
        yield np.asarray(cv2.convertScaleAbs(cv2.transform(colours, np.diag(255 * tint))), np.uint8)


def _stroll(rng: np.random.Generator, times_s: Floats, bearing: float, radius_m: float) -> Floats:
    """The head [T, 3] of someone who walks slowly round the group."""
    bearings = bearing + 0.08 * times_s + 0.05 * wander(rng, times_s.shape, 2 / times_s[1])
    bob = 0.015 * np.sin(2 * np.pi * rng.uniform(1.3, 1.7) * times_s)
    return np.asarray(about(1, bearings) @ [0, 1.65, radius_m] + np.outer(bob, [0, 1, 0]))


def _keep_apart(actors: list[Actor], fps: int) -> list[Actor]:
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
