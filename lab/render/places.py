"""Random surroundings: a textured floor, four walls, a sky, props and light."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from skimage import data as photographs
from sklearn.datasets import load_sample_images

from crossview.arrays import Floats
from lab.render.geometry import log_uniform, unit
from lab.render.mesh import Mesh, join, lathe, lump

TEXTURE_SIZE = 256
_PHOTOGRAPHS = (
    "brick",
    "grass",
    "gravel",
    "coffee",
    "chelsea",
    "rocket",
    "immunohistochemistry",
    "page",
    "coins",
)


class Place(NamedTuple):
    """The surroundings, for the rasteriser. Surface 0 is the floor, and 1 to 4 are the walls."""

    textures: Floats  # [5, texels, 3], each a texture followed by its halvings
    texels_per_m: Floats  # [5]
    half_size_m: float
    wall_height_m: float
    sky: Floats  # [3]
    sun: Floats  # [3] towards the light
    sunlight: float  # share of the light that has a direction
    shadow: float  # brightness of shadows on the floor; 1 is none


def load_photographs() -> list[Floats]:
    """The sample photographs that come with scikit-image and scikit-learn. None shows a person."""
    images = [getattr(photographs, name)() for name in _PHOTOGRAPHS] + load_sample_images().images
    return [np.atleast_3d(image) * np.full(3, 1 / 255, np.float32) for image in images]


def random_place(
    rng: np.random.Generator, photos: Sequence[Floats], half_size_m: float, clutter: float = 1.0
) -> Place:
    """A place whose walls lie `half_size_m` from the origin. `clutter` scales the textures' contrast."""
    floor = _texture(rng, photos, clutter * rng.uniform(0.1, 0.7))
    walls = [_texture(rng, photos, clutter * rng.uniform(0.2, 1.3)) for _ in range(2)]
    sunny = rng.random() < 0.35
    return Place(
        np.stack([floor, *walls, *walls]),
        np.array([TEXTURE_SIZE / log_uniform(rng, 2.5, 12) for _ in range(5)], np.float32),
        float(half_size_m),
        rng.uniform(2.5, 12),
        (rng.uniform(0.6, 1) * np.array([rng.uniform(0.7, 1), 0.95, 1])).astype(np.float32),
        unit(np.array([rng.normal(), rng.uniform(0.6, 2), rng.normal()])).astype(np.float32),
        rng.uniform(0.4, 0.75) if sunny else rng.uniform(0.15, 0.5),
        rng.uniform(0.4, 0.85) if sunny else 1.0,
    )


def props(rng: np.random.Generator, spots: Floats) -> Mesh:
    """A pole, bin, table or bush at each spot [N, 3]."""
    pieces = []
    for spot in spots:
        colour = _colour(rng)
        if (kind := rng.random()) < 0.25:
            size = rng.uniform(0.25, 0.7, 3)
            piece = lump(spot + size * [0, 1, 0], size, colour)
        else:
            height = rng.uniform(1.2, 3) if kind < 0.6 else rng.uniform(0.4, 1.1)
            radii = np.full(2, log_uniform(rng, 0.02, 0.2)) if kind < 0.6 else rng.uniform(0.15, 0.8, 2)
            levels = np.linspace(0, height, 9)[[*range(9), 8], None]
            rings = np.hstack([spot + levels * [0, 1, 0], radii * (np.arange(10) < 9)[:, None]])
            piece = lathe(rings, colour, sides=int(rng.choice([4, 12])))
        pieces.append(piece._replace(colours=piece.colours * rng.uniform(0.7, 1.2, (len(piece.colours), 1))))
    return join(pieces)


def _colour(rng: np.random.Generator) -> Floats:
    return np.clip(rng.uniform(0.03, 0.95) * np.exp(rng.normal(0, rng.choice([0.04, 0.1, 0.4]), 3)), 0, 1)


def _texture(rng: np.random.Generator, photos: Sequence[Floats], contrast: float) -> Floats:
    """A photograph or a plain colour under shapes and lines, with its halvings: [texels, 3]."""
    size, base = TEXTURE_SIZE, np.sqrt(_colour(rng)) * rng.uniform(0.7, 1.1)
    image: np.ndarray = np.tile(base.astype(np.float32), (size, size, 1))
    if (kind := rng.random()) < 0.2:  # foliage, gravel or dappled light
        cells = int(rng.choice([24, 64, 128]))
        grain = cv2.resize(rng.standard_normal((cells, cells), np.float32), (size, size))
        image *= np.exp(0.8 * grain)[..., None]
    elif kind < 0.6:
        photo = photos[int(rng.integers(len(photos)))]
        side = rng.integers(120, min(photo.shape[:2]))
        top, left = (rng.integers(length - side) for length in photo.shape[:2])
        image = cv2.resize(
            photo[top : top + side, left : left + side], (size, size), interpolation=cv2.INTER_AREA
        )
    count, palette = rng.choice([0, 8, 40, 150]), [_colour(rng).tolist() for _ in range(8)]
    corners, extents = (
        rng.integers(-20, size, (count, 2)),
        np.exp(rng.uniform(0.3, 4.2, (count, 2))).astype(int),
    )
    for index, (corner, extent) in enumerate(zip(corners.tolist(), extents.tolist(), strict=True)):
        if index % 3:
            cv2.rectangle(image, (*corner, *extent), palette[index % len(palette)], cv2.FILLED)
        else:
            cv2.ellipse(
                image, (corner, extent, rng.uniform(0, 180)), palette[index % len(palette)], cv2.FILLED
            )
    for lines in (image, image.swapaxes(0, 1)):  # tiles, railings and window frames
        if rng.random() < 0.5:
            lines[np.arange(size) % rng.choice([8, 16, 32, 64]) < rng.integers(1, 4)] = _colour(rng)
    about_base = np.column_stack([contrast * np.eye(3), base - contrast * np.array(cv2.mean(image)[:3])])
    levels = [cv2.transform(image, about_base).clip(0.01, 1)]
    while len(levels[-1]) > 1:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.concatenate([level.reshape(-1, 3) for level in levels])
