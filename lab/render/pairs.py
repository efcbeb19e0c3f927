"""Render pairs in the paper's form: one walker in a dark suit, from two moving cameras, 120 frames of 64x128.

python -m lab.render.pairs SOURCE FOLDER [--hard]
"""

from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from lab.render.actors import animate
from lab.render.cast import Cast
from lab.render.encode import write_video
from lab.render.shots import Conditions, shoot

FPS, FRAMES = 25, 120


def render_pairs(source: Path, folder: Path, pairs: int = 208, hard: bool = False, seed: int = 0) -> None:
    """Write NNN_a.mp4, NNN_b.mp4 and their truth, NNN.npz, for the pairs that are not there yet.

    Only held-out people and movements appear. `hard` adds occlusion, and makes the views nearly opposite.
    """
    cast, times_s = Cast.load(source, "held-out", cell_m=0.02), np.arange(FRAMES) / FPS
    folder.mkdir(parents=True, exist_ok=True)
    for pair in track(range(pairs), "Rendering"):
        if (truth := folder / f"{pair:03d}.npz").exists():
            continue
        rng = np.random.default_rng([seed, hard, pair])
        people = [cast.suits[(pair + step) % len(cast.suits)] for step in range(6)]
        subject, *extras = (animate(who, cast.repertoire.perform(rng, "walk", 5)(times_s)) for who in people)
        bearing, apart = (
            rng.uniform(-np.pi, np.pi),
            np.radians(rng.uniform(*(160, 200) if hard else (30, 120))),
        )
        for camera, turn in (("a", 0), ("b", apart)):
            crowd = (int(rng.integers(1, 3)), int(rng.integers(3))) if hard else (0, 0)
            conditions = Conditions(bearing + turn, rng.uniform(100, 250), True, *crowd)
            shot = shoot(rng, subject, extras[: conditions.extras], cast.photos, FPS, conditions)
            write_video(folder / f"{pair:03d}_{camera}.mp4", shot.images, FPS, quality=20)
        np.savez(truth, pose=shot.pose.astype(np.float16), avatar=people[0].name, skin=people[0].skin.mean())


if __name__ == "__main__":
    typer.run(render_pairs)
