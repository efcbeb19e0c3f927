"""The fusion on real footage, against triangulated joints: `python -m lab.multiview.balance FOLDER`.

The folder holds one video for each camera and a Pose2Sim calibration, with its cameras in the same order.
"""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import torch
import typer
from scipy.spatial.transform import Rotation
from scipy.special import expit

from crossview.analysis import Analyser
from crossview.arrays import Floats
from crossview.filenames import videos_in
from crossview.matching.signature import RATE_HZ
from crossview.methods import MethodName
from crossview.models import Runtime
from crossview.models.blazepose import WEIGHTS
from crossview.models.blazepose_module import INPUT_SIZE, BlazePose
from crossview.pose.normalise import unit
from crossview.track import Track
from crossview.video import Video
from lab.multiview.fusion import errors_by_views, subject_tracks

_CENTRE, _REACH = 33, 34  # BlazePose's landmarks for the next square: its middle, and a point above the head
_DOUBT_PX = 25  # a 2D joint this far from the triangulated one counts half


def read_projections(calibration: Path) -> Floats:
    """[C, 3, 4] from the world to each camera's pixels. Lens distortion is left out."""
    cameras = [entry for entry in tomllib.loads(calibration.read_text()).values() if "matrix" in entry]
    return np.array(
        [
            camera["matrix"]
            @ np.c_[Rotation.from_rotvec(camera["rotation"]).as_matrix(), camera["translation"]]
            for camera in cameras
        ]
    )


def triangulate(projections: Floats, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """World points [..., 3] from pixels [..., C, 2] with weights [..., C], and each pixel's miss [..., C]."""
    rows = points[..., None] * projections[:, 2:] - projections[:, :2]
    trust = np.ones_like(weights)
    for _ in range(5):
        weighted = (rows * np.sqrt(weights * trust + 1e-6)[..., None, None]).reshape(*rows.shape[:-3], -1, 4)
        world = -(np.linalg.pinv(weighted[..., :3]) @ weighted[..., 3:])[..., 0]
        seen = np.einsum("cij,...j->...ci", projections[..., :3], world) + projections[..., 3]
        miss = np.linalg.norm(seen[..., :2] / seen[..., 2:] - points, axis=-1)
        trust = 1 / (1 + (miss / _DOUBT_PX) ** 2)
    return world, miss


def sharp_joints(blazepose: BlazePose, video: Path, track: Track, times_s: Floats) -> tuple[Floats, Floats]:
    """BlazePose's joints [T, J, 2] in frame pixels, and their visibility [T, J], at its best.

    It gets the 256-pixel square that it was made for, turned upright, and not the product's narrow crop.
    """
    reader = Video(video)
    joints, visibility = [], []
    for time_s in times_s.clip(0, track.end_s):
        image = next(reader.frames(time_s - 0.5 / reader.fps)).image
        moment = np.abs(track.times_s - time_s).argmin()
        left, top, width, height = track.boxes[moment]
        centre, up, side = (
            np.array([left + width / 2, top + height / 2]),
            np.array([0, -1.0]),
            max(width, height),
        )
        for _ in range(3):  # each look frames the next, as in BlazePose's own tracking
            axes = np.c_[[-up[1], up[0]], -up] * 1.3 * side / INPUT_SIZE
            to_frame = np.c_[axes, centre - axes.sum(1) * INPUT_SIZE / 2] * [
                0.5,
                0.5,
                1,
            ]  # twice the size, against aliasing
            large = cv2.warpAffine(
                image, to_frame, (2 * INPUT_SIZE,) * 2, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            )
            square = cv2.resize(large, (INPUT_SIZE,) * 2, interpolation=cv2.INTER_AREA)
            with torch.no_grad():
                found = blazepose.network(torch.tensor(square / 255).float().permute(2, 0, 1)[None])[0]
            landmarks = found.reshape(-1, 5).numpy()
            points = centre + landmarks[:, :2] @ axes.T  # the module counts from the square's centre
            centre, reach = points[_CENTRE], points[_REACH] - points[_CENTRE]
            up, side = unit(reach), 2 * np.linalg.norm(reach)
        used = np.c_[points, expit(landmarks[:, 3])][blazepose.order.numpy()]
        in_order = np.r_[(used[0:6:2] + used[1:6:2]) / 2, used[6:]]  # three joints lie midway between two
        joints.append(in_order[:, :2])
        visibility.append(in_order[:, 2])
    return np.array(joints), np.array(visibility)


def reference(folder: Path, tracks: Sequence[Track]) -> tuple[Floats, Floats]:
    """Triangulate the person of one track in each video, at the fusion's ticks."""
    times_s = np.arange(round(max(track.end_s for track in tracks) * RATE_HZ) + 1) / RATE_HZ
    blazepose = BlazePose(WEIGHTS.fetch(Runtime().models_dir), heatmaps=False)
    found = [sharp_joints(blazepose, *each, times_s) for each in zip(videos_in(folder), tracks, strict=True)]
    points, visibility = (np.stack(part, axis=2) for part in zip(*found, strict=True))
    return triangulate(read_projections(next(folder.glob("*.toml"))), points, visibility)


def main(folder: Path) -> None:
    """Print each method's error by the number of views fused."""
    views = {}
    for method in get_args(MethodName):
        analyser = Analyser(method)
        views[method] = {video.stem: subject_tracks(analyser, video) for video in videos_in(folder)}
    truth, miss = reference(folder, [tracks[0] for tracks in views["paper"].values()])
    print(f"Reference: median reprojection error {np.median(miss):.1f} px")
    for method, tracks in views.items():
        for name, error in errors_by_views(tracks, truth, RATE_HZ).items():
            print(f"{method}, {name}: {error:.1f} mm")


if __name__ == "__main__":
    typer.run(main)
