"""Episodes on disk: crops as JPEG, beside the inputs that the product derives from them and the truth."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from crossview.cues.colour_texture import colour_texture
from crossview.cues.flow import crop_flow
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH
from lab.render.sensor import from_jpeg, to_jpeg
from lab.train.episodes import Episode

Shard = dict[str, np.ndarray]
"""Arrays of [episodes, 4 shots, frames, ...]."""


def write_shard(path: Path, rng: np.random.Generator, episodes: list[Episode]) -> None:
    jpegs, rows = [], []
    for times_s, shot in (pair for episode in episodes for pair in episode):
        # A cropped clip is compressed a second time, so the loss here is part of the rendering.
        jpegs.append(to_jpeg(shot.images.reshape(-1, CROP_WIDTH, 3), int(rng.integers(60, 96))))
        images = from_jpeg(jpegs[-1]).reshape(shot.images.shape)
        truth = {field.name: getattr(shot, field.name) for field in fields(shot) if field.name != "images"}
        row = truth | {"flow": crop_flow(images), "colour_texture": colour_texture(images)}
        rows.append({name: _compact(array) for name, array in row.items()} | {"times_s": np.float32(times_s)})
    arrays = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    with (partial := path.with_suffix(".partial")).open("wb") as file:
        ends = np.cumsum([len(jpeg) for jpeg in jpegs])
        np.savez(file, allow_pickle=False, jpegs=np.concatenate(jpegs), ends=ends, **arrays)
    partial.rename(path)


def read_shard(path: Path) -> Shard:
    with np.load(path) as stored:
        arrays = dict(stored)
    jpegs = np.split(arrays.pop("jpegs"), arrays.pop("ends")[:-1])
    arrays["images"] = np.array([from_jpeg(jpeg).reshape(-1, CROP_HEIGHT, CROP_WIDTH, 3) for jpeg in jpegs])
    return {name: array.reshape(-1, 4, *array.shape[1:]) for name, array in arrays.items()}


def _compact(array: np.ndarray) -> np.ndarray:
    return array.clip(-1000, 1000).astype(np.float16) if array.dtype.kind == "f" else array
