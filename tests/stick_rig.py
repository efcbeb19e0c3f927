"""A tiny fixed rig: two cameras film a stick figure that performs known poses."""

from pathlib import Path

import cv2
import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.multiview.regression.table import COLUMNS
from crossview.skeleton import JOINTS, PARENTS
from lab.render.encode import write_video
from tests.poses import FPS, turned

BEARINGS = {"front": 0.0, "side": 1.5}
ROOM = np.tile(np.linspace(150, 190, 160).astype(np.uint8)[:, None], (160, 1, 3))


def draw(pose: Floats | None) -> Pixels:
    image = ROOM.copy()
    if pose is not None:
        points = np.round([80, 80] + 65 * pose[:, :2] * [1, -1]).astype(int).tolist()
        for joint in range(1, JOINTS):
            cv2.line(image, points[joint], points[PARENTS[joint]], [40 * (joint % 3), 5 * joint, 30], 5)
    return image


def poses_csv(poses: Floats) -> str:
    rows = [",".join(f"{value:.4f}" for value in pose.ravel()) for pose in poses]
    return "\n".join([",".join(COLUMNS), *rows]) + "\n"


def write_take(folder: Path, poses: Floats | None) -> Path:
    """A take of poses [T, J, 3] with their table, or of the empty room."""
    folder.mkdir(parents=True)
    for camera, bearing in BEARINGS.items():
        seen = [None] * 3 if poses is None else turned(poses, -bearing)
        write_video(folder / f"{camera}.mp4", map(draw, seen), FPS, quality=16)
    if poses is not None:
        (folder / "poses.csv").write_text(poses_csv(poses))
    return folder
