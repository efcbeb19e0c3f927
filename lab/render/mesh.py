"""Triangle meshes with a colour at each vertex, skinned to the project's skeleton."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from crossview.arrays import Floats, Ints
from lab.render.geometry import unit


class Part(IntEnum):
    """What a pixel shows."""

    PLACE = 0
    SOMEONE_ELSE = 1
    HEAD = 2
    TORSO = 3
    ARMS = 4
    THIGHS = 5
    SHINS = 6
    FEET = 7


class Mesh(NamedTuple):
    """V vertices and F anticlockwise faces. Bone j is the segment that ends at joint j."""

    vertices: Floats  # [V, 3] metres
    normals: Floats  # [V, 3]
    colours: Floats  # [V, 3] in 0..1
    parts: Ints  # [V]
    bones: Ints  # [V, 2]
    blend: Floats  # [V] the second bone's share
    faces: Ints  # [F, 3]


def join(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh, in the types that the rasteriser is compiled for."""
    firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    shifted = [mesh._replace(faces=mesh.faces + first) for mesh, first in zip(meshes, firsts, strict=True)]
    arrays = [np.concatenate(column) for column in zip(*shifted, strict=True)]
    return Mesh._make(
        np.ascontiguousarray(array, "f4" if array.dtype.kind == "f" else "i4") for array in arrays
    )


def lathe(rings: Floats, colour: Floats, part: Part = Part.PLACE, bone: int = 0, sides: int = 16) -> Mesh:
    """A rigid tube through level elliptical rings [R, 5], bottom to top: x, y, z, half width, half depth."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    outward = np.stack([np.sin(angles), np.zeros(sides), np.cos(angles)], axis=1)
    radii = np.insert(rings[:, 3:], 1, 0, axis=1)
    vertices = (rings[:, None, :3] + radii[:, None] * outward).reshape(-1, 3)
    grid = np.arange(len(vertices)).reshape(-1, sides)
    after = np.roll(grid, -1, axis=1)
    corners = np.stack([grid[:-1], after[:-1], after[1:], grid[:-1], after[1:], grid[1:]], axis=-1)
    count = len(vertices)
    return Mesh(
        vertices,
        unit(np.tile(outward, (len(rings), 1))),
        np.tile(colour, (count, 1)),
        np.full(count, part),
        np.full((count, 2), bone),
        np.zeros(count),
        corners.reshape(-1, 3),
    )


def lump(centre: Floats, radii: Floats, colour: Floats, part: Part = Part.PLACE, bone: int = 0) -> Mesh:
    """A rigid ellipsoid."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, 9)[:, None]
    rings = np.hstack([centre + np.sin(latitude) * [0, radii[1], 0], np.cos(latitude) * radii[::2]])
    mesh = lathe(rings, colour, part, bone, sides=12)
    return mesh._replace(normals=unit(mesh.vertices - centre))
