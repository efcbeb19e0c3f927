"""A small software rasteriser, compiled by Numba.

It needs no display or graphics driver, gives the same pixels on every machine, and draws through
a fisheye lens as cheaply as through a pinhole.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from crossview.arrays import Floats, Ints
from lab.render.mesh import Mesh
from lab.render.places import TEXTURE_SIZE, Place

_NEAR_M = 0.25
_LEVELS = TEXTURE_SIZE.bit_length()
_LEVEL_STARTS = np.cumsum([0] + [(TEXTURE_SIZE >> level) ** 2 for level in range(_LEVELS)])


class View(NamedTuple):
    """A camera at one instant, and the part of its image to draw. See `Camera` for the units."""

    position: Floats
    rotation: Floats
    barrel: float
    left: float
    top: float
    pixel: float


class Canvas(NamedTuple):
    colours: Floats  # [H, W, 3]
    ranges: Floats  # [H, W] metres from the camera
    labels: Ints  # [H, W]


@njit(cache=True, fastmath=True, error_model="numpy")
def draw_place(canvas: Canvas, view: View, place: Place) -> None:
    """Fill the canvas by casting a ray from each pixel to the floor, a wall or the sky."""
    colours, ranges, _ = canvas
    textures, turn, half = place.textures, view.rotation, place.half_size_m
    from_x, from_y, from_z = view.position
    for row in range(ranges.shape[0]):
        v = view.top + (row + 0.5) * view.pixel
        for column in range(ranges.shape[1]):
            u = view.left + (column + 0.5) * view.pixel
            w = 1 - view.barrel * (u * u + v * v)
            x = turn[0, 0] * u + turn[1, 0] * v + turn[2, 0] * w
            y = turn[0, 1] * u + turn[1, 1] * v + turn[2, 1] * w
            z = turn[0, 2] * u + turn[1, 2] * v + turn[2, 2] * w
            to_x = (half - math.copysign(1, x) * from_x) / (abs(x) + 1e-9)
            to_z = (half - math.copysign(1, z) * from_z) / (abs(z) + 1e-9)
            reach = min(to_x, to_z)
            height = from_y + reach * y
            if height < 0:
                reach = -from_y / y
                surface, s, t, slant = 0, from_x + reach * x, from_z + reach * z, math.sqrt(-y)
            elif to_x < to_z:
                surface, s, t, slant = 1 + (x > 0), from_z + reach * z, -height, abs(x)
            else:
                surface, s, t, slant = 3 + (z > 0), from_x + reach * x, -height, abs(z)
            ranges[row, column] = reach * math.sqrt(u * u + v * v + w * w)
            if height > place.wall_height_m:
                for channel in range(3):
                    colours[row, column, channel] = place.sky[channel]
                continue
            density = place.texels_per_m[surface]
            footprint, level = reach * view.pixel * density / slant, 0
            while footprint > 1.5 and level < _LEVELS - 1:
                footprint, density, level = footprint / 2, density / 2, level + 1
            size, start = TEXTURE_SIZE >> level, _LEVEL_STARTS[level]
            s, t = s * density + 65535.5, t * density + 65535.5
            s0, t0 = int(s), int(t)
            across, down = s - s0, t - t0
            upper, lower = start + (t0 & size - 1) * size, start + (t0 + 1 & size - 1) * size
            s0, s1 = s0 & size - 1, s0 + 1 & size - 1
            for channel in range(3):
                a, b = textures[surface, upper + s0, channel], textures[surface, upper + s1, channel]
                c, d = textures[surface, lower + s0, channel], textures[surface, lower + s1, channel]
                a, c = a + across * (b - a), c + across * (d - c)
                colours[row, column, channel] = a + down * (c - a)


@njit(cache=True, fastmath=True, error_model="numpy")
def _shade(view: View, place: Place, mesh: Mesh, transforms: Floats) -> Floats:
    """Skin, light and project each vertex: [V, 6] column, row, range and colour."""
    vertices, normals, colours, _, bones, blend, _ = mesh
    # Per bone: the map to the camera's frame, then the sun and the zenith in the T-pose's frame.
    maps = np.zeros((len(transforms), 5, 4), np.float32)
    for bone in range(len(transforms)):
        for k in range(3):
            for j in range(4):
                value = transforms[bone, k, j] - (view.position[k] if j == 3 else 0)
                for i in range(3):
                    maps[bone, i, j] += view.rotation[i, k] * value
                maps[bone, 3, j] += place.sun[k] * value
                maps[bone, 4, j] += value * (k == 1)
    shaded = np.empty((len(vertices), 6), np.float32)
    for index in range(len(vertices)):
        px, py, pz = vertices[index, 0], vertices[index, 1], vertices[index, 2]
        nx, ny, nz = normals[index, 0], normals[index, 1], normals[index, 2]
        x = y = z = sun = up = 0.0
        for slot in range(2):
            bone, share = bones[index, slot], blend[index] if slot else 1 - blend[index]
            x += share * (
                maps[bone, 0, 0] * px + maps[bone, 0, 1] * py + maps[bone, 0, 2] * pz + maps[bone, 0, 3]
            )
            y += share * (
                maps[bone, 1, 0] * px + maps[bone, 1, 1] * py + maps[bone, 1, 2] * pz + maps[bone, 1, 3]
            )
            z += share * (
                maps[bone, 2, 0] * px + maps[bone, 2, 1] * py + maps[bone, 2, 2] * pz + maps[bone, 2, 3]
            )
            sun += share * (maps[bone, 3, 0] * nx + maps[bone, 3, 1] * ny + maps[bone, 3, 2] * nz)
            up += share * (maps[bone, 4, 0] * nx + maps[bone, 4, 1] * ny + maps[bone, 4, 2] * nz)
        scale = 2 / max(z + math.sqrt(z * z + 4 * view.barrel * (x * x + y * y)), 1e-3)
        shaded[index, 0] = (x * scale - view.left) / view.pixel - 0.5
        shaded[index, 1] = (y * scale - view.top) / view.pixel - 0.5
        shaded[index, 2] = math.sqrt(x * x + y * y + z * z) if z > _NEAR_M else 0
        light = (1 - place.sunlight) * (1 + 0.3 * up) + 2 * place.sunlight * max(sun, 0)
        for channel in range(3):
            shaded[index, 3 + channel] = colours[index, channel] * light
    return shaded


@njit(cache=True, fastmath=True, error_model="numpy")
def draw_mesh(canvas: Canvas, view: View, place: Place, mesh: Mesh, transforms: Floats, label: int) -> None:
    """Draw a mesh posed by transforms [B, 3, 4].

    Its pixels are labelled `label` plus their part. A negative label darkens them as a shadow instead.
    """
    colours, ranges, labels = canvas
    at, faces, parts = _shade(view, place, mesh, transforms), mesh.faces, mesh.parts
    height, width = ranges.shape
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, bx, by, cx, cy = at[a, 0], at[a, 1], at[b, 0], at[b, 1], at[c, 0], at[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area >= -1e-6 or min(at[a, 2], at[b, 2], at[c, 2]) == 0:  # facing away, or too near
            continue
        columns = range(max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)) + 1, width))
        for row in range(max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)) + 1, height)):
            for column in columns:
                of_b = ((column - ax) * (cy - ay) - (cx - ax) * (row - ay)) / area
                of_c = ((bx - ax) * (row - ay) - (column - ax) * (by - ay)) / area
                of_a = 1 - of_b - of_c
                if min(of_a, of_b, of_c) < -1e-5:
                    continue
                reach = of_a * at[a, 2] + of_b * at[b, 2] + of_c * at[c, 2]
                if reach > ranges[row, column] - 0.003:
                    continue
                ranges[row, column] = reach
                if label < 0:
                    for channel in range(3):
                        colours[row, column, channel] *= place.shadow
                    continue
                labels[row, column] = label + parts[a]
                for k in range(3):
                    colours[row, column, k] = of_a * at[a, 3 + k] + of_b * at[b, 3 + k] + of_c * at[c, 3 + k]
