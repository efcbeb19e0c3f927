"""One camera's crops of one person, among others, with the truth about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossview.arrays import Floats, Ints, Pixels
from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.skeleton import Joint
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, cut
from lab.render.actors import Actor
from lab.render.cameras import Camera, aimed, worn
from lab.render.framing import follow
from lab.render.geometry import about, facing, log_uniform, rotate, unit
from lab.render.mesh import Part
from lab.render.places import props, random_place
from lab.render.sensor import Sensor
from lab.render.stage import Stage

NECK_M = 1.42  # poses are scaled to this standing height of the neck: one camera cannot tell size
_DRAWN = np.array([96, 192])  # pixels drawn for each crop
_MARGIN = 1 / 48  # drawn beyond the window on each side, as a share of its size


@dataclass(frozen=True)
class Conditions:
    """How a shot is filmed."""

    bearing: float  # radians about Y from +Z to the camera
    person_px: float  # the person's usual height in the whole frame
    worn: bool
    in_front: int = 0  # people who cross between the camera and the person
    behind: int = 0
    obstacles: int = 0
    cut_edges: int = 0  # sides of the frame that cut the person off
    close: bool = False  # the camera comes within reach of the person
    roll: float = 0.0  # radians, besides the usual unsteadiness
    light: tuple[float, float, float] = (1, 1, 1)

    @property
    def extras(self) -> int:
        """How many other people the shot needs: the first wears the camera."""
        return 1 + self.in_front + self.behind


@dataclass(frozen=True, eq=False)
class Shot:
    """T crops and their truth. `pose` and `heading` are as in `Track`."""

    images: Pixels
    windows: Floats  # [T, 4] what each image shows, as in `Camera.project`
    parts: Ints  # [T, 32, 16] the `Part` at the middle of each 4 x 4 pixels
    keypoints: Floats  # [T, J, 2] crop pixels
    pose: Floats
    heading: Floats
    velocity: Floats  # [T, 4] the torso's, in m/s in the body's frame, then its turn in rad/s


def shoot(
    rng: np.random.Generator,
    subject: Actor,
    extras: Sequence[Actor],
    photos: Sequence[Floats],
    fps: float,
    conditions: Conditions,
) -> Shot:
    """Film the subject among `conditions.extras` others."""
    subject = subject.moved(0, -subject.joints[:, Joint.PELVIS].mean(0) * [1, 0, 1])
    camera = _place_camera(rng, subject, extras[0], fps, conditions)
    depths = [1 - log_uniform(rng, 0.07, 0.6) for _ in range(conditions.in_front)]
    depths += [1 + log_uniform(rng, 0.08, 0.8) for _ in range(conditions.behind)]
    crowd = [
        _cross(rng, extra, subject, camera, depth) for extra, depth in zip(extras[1:], depths, strict=True)
    ]
    spots = [
        _on_sight_line(rng, subject, camera, rng.uniform(0.4, 0.9))[1] for _ in range(conditions.obstacles)
    ]
    spots += [
        _on_sight_line(rng, subject, camera, rng.uniform(1.3, 2.2))[1] for _ in range(rng.integers(1, 6))
    ]
    room_m = np.abs([camera.positions, subject.joints[:, 0]]).max() + log_uniform(rng, 1, 12)
    stage = Stage(random_place(rng, photos, room_m), [subject, *crowd], props(rng, np.array(spots)))
    windows, edges = follow(rng, subject, camera, fps, conditions.cut_edges)
    images, parts = _record(rng, stage, camera, windows, edges, fps, conditions)
    keypoints = (camera.project(subject.joints) - windows[:, None, :2]) / windows[:, None, 2:]
    return Shot(
        images, windows, parts, keypoints * [CROP_WIDTH, CROP_HEIGHT], *body_truth(subject, camera, fps)
    )


def body_truth(actor: Actor, camera: Camera, fps: float) -> tuple[Floats, Floats, Floats]:
    """The pose, heading and velocity that a perfect method would give."""
    joints, bones = actor.joints, actor.transforms[0, Joint.NECK]
    rest_neck = bones[:, :3].T @ (joints[0, Joint.NECK] - bones[:, 3])
    scale, turn = NECK_M / rest_neck[1], np.unwrap(facing(joints))
    back, to_camera = about(1, -turn), camera.positions - joints[:, Joint.PELVIS]
    pose = scale * rotate(back[:, None], joints - joints[:, Joint.PELVIS, None])
    heading = np.angle(np.exp(1j * (turn - np.arctan2(to_camera[:, 0], to_camera[:, 2]))))
    steps = np.diff(np.column_stack([scale * joints[:, : Joint.HEAD].mean(1), turn]), axis=0)
    steps = np.concatenate([steps[:1], steps])  # backward differences, like the flow
    return pose, heading, fps * np.column_stack([rotate(back, steps[:, :3]), steps[:, 3]])


def _place_camera(
    rng: np.random.Generator, subject: Actor, wearer: Actor, fps: float, how: Conditions
) -> Camera:
    target = subject.joints[:, Joint.PELVIS]
    if how.worn:
        path = wearer.joints[:, Joint.HEAD] - wearer.joints[:, Joint.HEAD].mean(0) * [1, 0, 1] + [0, 0.1, 0]
    else:
        height_m = rng.uniform(1, 2.6) if rng.random() < 0.85 else rng.uniform(2.6, 6)
        path = np.tile([0, height_m, 0], (len(target), 1))
    # Back away along the bearing until the person never comes nearer than this.
    span_m = (0.65, 1.3) if how.close else (1.0 if how.worn else 1.4, 10)
    nearest_m = max(log_uniform(rng, *span_m), path[0, 1] - (1.2 if how.close else 0.8))
    paths = path + np.arange(30, 0, -0.25)[:, None, None] * about(1, how.bearing)[:, 2]
    clear = np.linalg.norm((paths - target)[..., ::2], axis=-1).min(1) >= nearest_m
    path = paths[np.cumprod(clear).sum() - 1]
    barrel = rng.uniform(0.05, 0.35) * (rng.random() < 0.6)
    aside = about(
        1, np.clip(rng.normal(0, 0.25 + barrel), -0.5 - barrel, 0.5 + barrel)
    )  # the person is seldom in the middle of the frame
    if how.worn:
        lean = rng.normal(0, [0.25, 0, 0.25]).clip(-0.5, 0.5) * (rng.random() < 0.5)
        camera = worn(rng, path, path + (target - path) @ aside, fps, barrel, log_uniform(rng, 0.4, 3), lean)
    else:
        sight = unit(target - path)
        if (sight @ unit(sight.mean(0))).min() > 0.85:  # else pan, as a fixed camera would lose the person
            sight = np.tile(sight.mean(0), (len(sight), 1))
        camera = aimed(
            path, path + sight @ aside, barrel, np.tile(rng.normal(0, [0.1, 0, 0.04]), (len(path), 1))
        )
    return replace(camera, rotations=about(2, how.roll) @ camera.rotations)


def _on_sight_line(
    rng: np.random.Generator, subject: Actor, camera: Camera, depth: float
) -> tuple[int, Floats]:
    """A frame, and a spot near the line of sight then, at `depth` times the subject's distance."""
    frame = int(rng.integers(len(camera.positions)))
    eye = camera.positions[frame]
    spot = eye + depth * (subject.joints[frame, Joint.PELVIS] - eye) + rng.normal(0, 0.4, 3)
    return frame, spot * [1, 0, 1]


def _cross(rng: np.random.Generator, extra: Actor, subject: Actor, camera: Camera, depth: float) -> Actor:
    """Move an extra to pass the line of sight, or to walk along with the subject, without a collision."""
    path, own = subject.joints[:, Joint.PELVIS], extra.joints[:, Joint.PELVIS]
    for _ in range(8):
        frame, spot = _on_sight_line(rng, subject, camera, depth)
        along = facing(subject.joints[frame]) - facing(extra.joints[frame]) + rng.normal(0, 0.25)
        turn = float(along) if rng.random() < 0.4 else rng.uniform(-np.pi, np.pi)
        turned = own @ about(1, turn).T
        shift = spot - turned[frame] * [1, 0, 1]
        gaps = np.linalg.norm((turned + shift - np.array([path, camera.positions]))[..., ::2], axis=-1).min(1)
        if gaps[0] > 0.45 and gaps[1] > 0.8:
            break
    return extra.moved(turn, shift)


def _record(
    rng: np.random.Generator,
    stage: Stage,
    camera: Camera,
    windows: Floats,
    edges: Floats,
    fps: float,
    how: Conditions,
) -> tuple[Pixels, Ints]:
    """Draw a patch about each window, pass it through a sensor, and crop it as the product does."""
    patches = np.hstack([windows[:, :2] - _MARGIN * windows[:, 2:], (1 + 2 * _MARGIN) * windows[:, 2:]])
    px_per_focal = 1.2 * how.person_px / np.median(patches[:, 3])
    widths = np.clip(patches[:, 2] * px_per_focal, 16, _DRAWN[0]).round().astype(int)
    slide = np.gradient(camera.project(stage.actors[0].joints[:, :1])[:, 0], axis=0) * fps / patches[:, 2:3]
    smears = slide * widths[:, None] * log_uniform(rng, 1 / 400, 1 / 40)  # the shutter's seconds
    inside = np.clip((edges - patches[:, None, :2]) / patches[:, None, 2:], 0, 1)
    inner = np.array([_MARGIN, _MARGIN, 1, 1]) / (1 + 2 * _MARGIN)
    cells = np.ix_(*(
        ((inner[0] + inner[2] * (np.arange(count) + 0.5) / count) * drawn).astype(int)
        for count, drawn in ((FLOW_HEIGHT, _DRAWN[1]), (FLOW_WIDTH, _DRAWN[0]))
    ))  # fmt: skip
    sensor, images, parts = Sensor.random(rng, np.array(how.light)), [], []
    for frame, canvas in enumerate(stage.film(camera, patches, tuple(_DRAWN))):
        size = (int(widths[frame]), 2 * int(widths[frame]))
        patch = sensor.develop(rng, canvas.colours, size, smears[frame])
        for picture in (patch, canvas.labels):
            (left, top), (right, bottom) = (inside[frame] * picture.shape[1::-1]).round().astype(int)
            picture[:top] = picture[bottom:] = picture[:, :left] = picture[:, right:] = 0
        images.append(cut(patch, inner * (size * 2)))
        parts.append(canvas.labels[cells])
    labels = np.array(parts)
    return np.array(images), np.where(labels < len(Part), labels, np.uint8(Part.SOMEONE_ELSE))
