"""Filming actors in a place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crossview.arrays import Floats
from crossview.skeleton import Joint
from lab.render.actors import Actor
from lab.render.cameras import Camera
from lab.render.mesh import Mesh, Part
from lab.render.places import Place
from lab.render.raster import Canvas, View, draw_mesh, draw_place

_FLESH_M = 0.45  # no part of a body is farther from a joint


@dataclass(frozen=True, eq=False)
class Stage:
    place: Place
    actors: Sequence[Actor]
    props: Mesh | None = None

    def film(self, camera: Camera, windows: Floats, size: tuple[int, int]) -> Iterator[Canvas]:
        """Draw windows [T, 4] of the camera's image at `size` (width, height).

        A pixel's label is `actor * len(Part) + part`, or 0 for the place and its props.
        """
        width, height = size
        place, still = self.place, np.eye(3, 4)[None]
        flatten = np.eye(3) - np.outer(
            place.sun / place.sun[1], [0, 1, 0]
        )  # along the sunlight, onto the floor
        shown = [self._may_show(actor, camera, windows) for actor in self.actors]
        for frame, (left, top, across, _) in enumerate(windows.tolist()):
            position, rotation = camera.positions[frame].copy(), camera.rotations[frame].copy()
            view = View(position, rotation, float(camera.barrel), left, top, across / width)
            canvas = Canvas(
                np.empty((height, width, 3), np.float32),
                np.empty((height, width), np.float32),
                np.zeros((height, width), np.uint8),
            )
            draw_place(canvas, view, place)
            if self.props is not None:
                draw_mesh(canvas, view, place, self.props, still, 0)
            for index, actor in enumerate(self.actors):
                if not shown[index][frame]:
                    continue
                if place.shadow < 1:
                    shadow = flatten @ actor.transforms[frame]
                    shadow[:, 1, 3] = 0.004
                    draw_mesh(canvas, view, place, actor.mesh, shadow, -1)
                draw_mesh(canvas, view, place, actor.mesh, actor.transforms[frame], index * len(Part))
            yield canvas

    @staticmethod
    def _may_show(actor: Actor, camera: Camera, windows: Floats) -> list[bool]:
        points = camera.project(actor.joints)
        distance = np.linalg.norm(actor.joints[:, Joint.PELVIS] - camera.positions, axis=1, keepdims=True)
        margin = _FLESH_M / distance
        low, high = points.min(1) - margin, points.max(1) + margin
        return list(((high > windows[:, :2]) & (low < windows[:, :2] + windows[:, 2:])).all(1))
