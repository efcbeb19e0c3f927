"""Render crowds, and train the tracker's two networks on them. Only the training cast appears.

python -m lab.tracking SOURCE FOLDER

Film N depends on N alone, and those already in FOLDER are kept. The weights are written there too.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from numpy.typing import NDArray
from rich.progress import track
from safetensors.numpy import save_file

from crossview.arrays import Floats
from crossview.models import Runtime
from crossview.models.detector import DEFAULT_DETECTOR, DetrDetector
from crossview.tracking.footage import Footage
from lab.render.cast import Cast
from lab.tracking.films import Film, render_film
from lab.tracking.lessons import Lesson
from lab.tracking.links import train_links
from lab.tracking.looks import train_looks
from lab.weights import save_weights


def train(
    source: Path,
    folder: Path,
    portraits: int = 520,
    films: int = 160,
    look_steps: int = 9000,
    link_steps: int = 8000,
) -> None:
    """Looks are learned from many films of a few frames, and links from fewer whole ones."""
    cast = Cast.load(source, "train", cell_m=0.014)
    sparse = _rendered(cast, folder / "portraits", 0, portraits, seconds=6, rates=(2,))
    module = train_looks(map(Film.read, sparse), look_steps)
    save_weights(module, folder / "tracker-looks.safetensors")

    @torch.no_grad()
    def looks(*arrays: NDArray[np.generic]) -> tuple[Floats]:
        return (module(*map(torch.from_numpy, arrays)).numpy(),)

    whole = _rendered(cast, folder / "films", 1, films, seconds=8, rates=(10, 12, 15))
    detector = DetrDetector(DEFAULT_DETECTOR, Runtime())
    lessons = [
        Lesson.of(film, Footage(film.times_s, film.images, detector, looks))
        for film in map(Film.read, track(whole, "Detecting"))
    ]
    stages = train_links(lessons, [link_steps // 8, link_steps // 4, link_steps])
    layers = {
        f"{index}.{depth}": layer for index, stage in enumerate(stages) for depth, layer in enumerate(stage)
    }
    save_file(layers, folder / "tracker-links.safetensors")


def _rendered(
    cast: Cast, folder: Path, seed: int, count: int, seconds: float, rates: Sequence[int]
) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    videos = [folder / f"{index:04}.mp4" for index in range(count)]
    for index, video in enumerate(track(videos, f"Rendering {folder.name}")):
        if not video.exists():
            render_film(np.random.default_rng([seed, index]), cast, video, seconds, rates[index % len(rates)])
    return videos


if __name__ == "__main__":
    typer.run(train)
