"""A rig like HumanEva's: three fixed cameras, three subjects and four actions, all held out of training.

Each take is a folder in the form that `crossview regress` reads.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track
from scipy.interpolate import CubicSpline

from crossview.arrays import Floats, Pixels
from crossview.multiview.regression.table import COLUMNS, POSES_FILE
from crossview.pose.normalise import turn
from crossview.skeleton import Joint
from lab.mocap import FPS, load_takes
from lab.render.actors import Actor, animate
from lab.render.avatars import load_avatars
from lab.render.cameras import aimed
from lab.render.encode import write_video
from lab.render.geometry import facing
from lab.render.places import Place, load_photographs, random_place
from lab.render.stage import Stage

SUBJECTS = ("S1", "S2", "S3")
CAMERAS = {"C1": (0, 1.5), "C2": (100, 1.8), "C3": (-70, 1.3)}  # bearing in degrees, height in metres
OCCLUDED = "occluded"
"""The folder, in each test take, with one more view from behind a wall and a fence."""

# For each subject, the capture and the frames of it to train on, then those to test on.
ACTIONS = {
    "walking": (
        (("39_01", 0, 47), ("39_02", 0, 49)),
        (("08_04", 0, 61), ("08_11", 0, 47)),
        (("38_01", 0, 44), ("38_02", 0, 52)),
    ),
    "boxing": (
        (("13_17", 45, 285), ("13_18", 45, 165)),
        (("14_01", 45, 285), ("14_02", 45, 165)),
        (("14_03", 45, 285), ("14_02", 300, 420)),
    ),
    "jogging": (
        (("14_06", 70, 120), ("14_14", 70, 122)),
        (("13_30", 248, 296), ("13_31", 208, 252)),
        (("14_06", 70, 120), ("14_14", 70, 122)),
    ),
    "gestures": (
        (("13_26", 45, 285), ("13_27", 45, 165)),
        (("14_24", 45, 285), ("14_25", 45, 165)),
        (("13_28", 45, 285), ("13_27", 300, 420)),
    ),
}
_LAP_S = {"walking": 7.3, "jogging": 4.3}  # the other actions stay on the spot, facing C1
_FRAMES = {"train": 240, "test": 120}
_CIRCLE_M, _DISTANCE_M = 1.2, 4.5
_SIZE, _FOCAL_PX = np.array([640, 480]), 520
_NOISE = 2.0  # grey levels


def take_folder(rig: Path, action: str, subject: str, use: str) -> Path:
    return rig / f"{action}-{subject}-{use}"


def render_rig(source: Path, rig: Path) -> None:
    """Render whatever the folder `rig` still lacks, from a folder that holds `avatars` and `mocap`."""
    wanted = [
        (folder, action, subject, use, capture)
        for action, subjects in ACTIONS.items()
        for subject, captures in enumerate(subjects)
        for use, capture in zip(_FRAMES, captures, strict=True)
        if not ((folder := take_folder(rig, action, SUBJECTS[subject], use)) / POSES_FILE).exists()
    ]
    if not wanted:
        return
    captured = {take.name: take.joints for take in load_takes(source / "mocap", "held-out")}
    avatars = load_avatars(source / "avatars", "held-out", cell_m=0.015)
    place = studio()
    for name, spot in CAMERAS.items():
        _save(rig / "background" / f"{name}.mp4", film(place, None, *spot))
    for folder, action, subject, use, (capture, first, last) in track(wanted, "Rendering the rig"):
        joints = captured[capture][first:last].astype(float)
        if action in _LAP_S:
            joints = _in_circles(joints, _FRAMES[use], _LAP_S[action], start=subject + 2 * (use == "test"))
        else:
            joints = _on_the_spot(joints)
        actor = animate(avatars[subject * len(avatars) // len(SUBJECTS) + subject % 2], joints)
        for name, spot in CAMERAS.items():
            _save(folder / f"{name}.mp4", film(place, actor, *spot))
        if use == "test":
            _save(folder / OCCLUDED / "C4.mp4", map(_obstruct, film(place, actor, 190, 1.5)))
        save_poses(folder / POSES_FILE, actor.joints)


def save_poses(path: Path, joints: Floats) -> None:
    np.savetxt(path, joints.reshape(len(joints), -1), "%.4f", ",", header=",".join(COLUMNS), comments="")


def studio() -> Place:
    """A plain room with even light."""
    place = random_place(np.random.default_rng(3), load_photographs(), 7, clutter=0.3)
    return place._replace(shadow=1.0, sunlight=0.3)


def film(place: Place, actor: Actor | None, bearing: float, height_m: float) -> Iterator[Pixels]:
    """What a fixed camera records of an actor, or for a second of the empty room."""
    count = len(actor.joints) if actor else FPS
    position = turn(np.array([[[0, height_m, _DISTANCE_M]]]), np.radians([bearing]))[0]
    camera = aimed(np.tile(position, (count, 1)), np.array([[0, 0.95, 0]]))
    whole = np.hstack([-_SIZE / 2, _SIZE])[None] / _FOCAL_PX
    room = next(Stage(place, []).film(camera, whole, tuple(_SIZE))).colours
    rng = np.random.default_rng(0)
    noise = rng.normal(0, _NOISE, (2 * _SIZE[1], _SIZE[0], 3)).astype(np.float32)

    def record(colours: Floats) -> Pixels:
        grain = noise[rng.integers(_SIZE[1]) :][: _SIZE[1]]
        return np.asarray(cv2.convertScaleAbs(255 * cv2.GaussianBlur(colours, (3, 3), 0.6) + grain), np.uint8)

    if actor is None:
        yield from (record(room) for _ in range(count))
        return
    # The room never changes, so only a patch around the actor is drawn again.
    points = camera.project(actor.outline()) * _FOCAL_PX + _SIZE / 2
    size = np.minimum(np.ptp(points, axis=1).max(0).astype(int) + 50, _SIZE)
    corners = np.clip(((points.min(1) + points.max(1) - size) / 2).astype(int), 0, _SIZE - size)
    windows = np.hstack([corners - _SIZE / 2, np.tile(size, (count, 1))]) / _FOCAL_PX
    patches = Stage(place, [actor]).film(camera, windows, tuple(size))
    for (left, top), patch in zip(corners, patches, strict=True):
        colours = room.copy()
        colours[top : top + size[1], left : left + size[0]] = patch.colours
        yield record(colours)


def _save(path: Path, frames: Iterator[Pixels]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, frames, FPS, quality=22)


def _obstruct(image: Pixels) -> Pixels:
    """Hide the legs behind a wall, and a quarter of the rest behind posts."""
    image[:, np.arange(_SIZE[0]) % 48 < 12] = (70, 60, 50)
    image[_SIZE[1] // 2 + 10 :] = (130, 110, 95)
    return image


def _on_the_spot(joints: Floats) -> Floats:
    mean_facing = np.angle(np.exp(1j * facing(joints)).mean())
    return turn(joints - joints[:, Joint.PELVIS].mean(0) * [1, 0, 1], np.full(len(joints), -mean_facing))


def _in_circles(joints: Floats, count: int, lap_s: float, start: float) -> Floats:
    """Repeat a capture's strides along a circle, from the bearing `start` in radians."""
    poses = _on_the_spot(joints - joints[:, Joint.PELVIS, None] * [1, 0, 1])
    third = len(poses) // 3
    states = np.hstack([poses, 2 * np.gradient(poses, axis=0)]).reshape(len(poses), -1)
    gaps = np.linalg.norm(states[:third, None] - states[-third:], axis=-1)
    first, last = np.unravel_index(gaps.argmin(), gaps.shape)
    loop = poses[first : len(poses) - third + last + 1]
    loop = loop - np.linspace(0, 1, len(loop))[:, None, None] * (loop[-1] - loop[0])
    loop[-1] = loop[0]
    pace = 0.97  # so that no pose comes round exactly
    strides = CubicSpline(np.arange(len(loop)), loop, bc_type="periodic")(pace * np.arange(count))
    return turn(strides - [_CIRCLE_M, 0, 0], start + 2 * np.pi * np.arange(count) / (lap_s * FPS))
