"""Generate training shards. Shard N depends on N alone, and those already there are kept.

python -m lab.train.generate SOURCE FOLDER --shards 2000
"""

import multiprocessing
import os
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import typer
from rich.progress import track
from threadpoolctl import threadpool_limits

from lab.mocap import Split
from lab.render.cast import Cast
from lab.train.episodes import MIXES, Mix, episodes
from lab.train.shards import write_shard

_EVENTS_PER_SHARD = 4


def generate(
    source: Path,
    folder: Path,
    shards: int = 2000,
    split: Split = "train",
    mix: Literal["crowds", "poses"] = "crowds",
    processes: int = os.cpu_count() or 1,
) -> None:
    cv2.setNumThreads(1)  # before forking: a child would wait for ever on its parent's threads
    threadpool_limits(1)
    folder.mkdir(parents=True, exist_ok=True)
    cast = Cast.load(source, split)
    missing = [seed for seed in range(shards) if not _path(folder, seed).exists()]
    context = multiprocessing.get_context("fork")  # the workers share the cast's memory
    workers = [
        context.Process(
            target=_work, args=(cast, MIXES[mix], folder, missing[index::processes], index == 0), daemon=True
        )
        for index in range(processes)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise typer.Exit(1)


def _path(folder: Path, seed: int) -> Path:
    return folder / f"{seed:06d}.npz"


def _work(cast: Cast, mix: Mix, folder: Path, seeds: list[int], shows_progress: bool) -> None:
    for seed in track(seeds, "Rendering", disable=not shows_progress):
        rng = np.random.default_rng(seed)
        write_shard(
            _path(folder, seed),
            rng,
            [each for _ in range(_EVENTS_PER_SHARD) for each in episodes(rng, cast, mix)],
        )


if __name__ == "__main__":
    typer.run(generate)
