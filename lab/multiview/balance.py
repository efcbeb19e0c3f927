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
from crossview.arrays import Floats, Pixels
from crossview.filenames import videos_in
from crossview.matching.signature import RATE_HZ
from crossview.methods import MethodName
from crossview.models import Runtime
from crossview.models.blazepose import WEIGHTS
from crossview.models.blazepose_module import INPUT_SIZE, BlazePose
from crossview.skeleton import JOINTS
from crossview.track import Track
from crossview.video import Video
from lab.multiview.fusion import errors_by_views, subject_tracks

# BlazePose's landmarks for framing its next square: the middle, and a point above the head.
_CENTRE, _REACH = 33, 34
_ROOM = 1.3  # the square's side over the body's height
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


def sharp_joints(blazepose: BlazePose, image: Pixels, box: Floats) -> Floats:
    """BlazePose at its best: [J, 3] of x and y in frame pixels, and visibility.

    It gets the 256-pixel square that it was made for, turned upright, and not the product's narrow crop.
    """
    centre, reach = box[:2] + box[2:] / 2, np.array([0, -box[2:].max() / 2])
    for _ in range(3):  # each look frames the next, as in BlazePose's own tracking
        axes = np.c_[[-reach[1], reach[0]], -reach] * 2 * _ROOM / INPUT_SIZE
        # Warped at twice the size and then halved, against aliasing.
        to_frame = np.c_[axes / 2, centre - axes.sum(1) * INPUT_SIZE / 2]
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        large = cv2.warpAffine(image, to_frame, (2 * INPUT_SIZE, 2 * INPUT_SIZE), flags=flags)
        square = cv2.resize(large, (INPUT_SIZE, INPUT_SIZE), interpolation=cv2.INTER_AREA)
        with torch.no_grad():
            found = blazepose.network(torch.tensor(square / 255).float().permute(2, 0, 1)[None])[0]
        landmarks = found.reshape(-1, 5).numpy()
        points = centre + landmarks[:, :2] @ axes.T  # the module counts from the square's centre
        centre, reach = points[_CENTRE], points[_REACH] - points[_CENTRE]
    used = np.c_[points, expit(landmarks[:, 3])][blazepose.order.numpy()]
    return np.concatenate([(used[0:6:2] + used[1:6:2]) / 2, used[6:]])  # three joints lie between two


def reference(folder: Path, tracks: Sequence[Track]) -> tuple[Floats, Floats]:
    """Triangulate the person of one track in each video, at the fusion's ticks."""
    times_s = np.arange(round(max(track.end_s for track in tracks) * RATE_HZ) + 1) / RATE_HZ
    blazepose = BlazePose(WEIGHTS.fetch(Runtime().models_dir), heatmaps=False)
    found = np.empty((len(times_s), JOINTS, len(tracks), 3))
    for camera, (video, track) in enumerate(zip(map(Video, videos_in(folder)), tracks, strict=True)):
        for tick, time_s in enumerate(times_s.clip(0, track.end_s)):
            image = next(video.frames(time_s - 0.5 / video.fps)).image
            box = track.boxes[np.abs(track.times_s - time_s).argmin()]
            found[tick, :, camera] = sharp_joints(blazepose, image, box)
    return triangulate(read_projections(next(folder.glob("*.toml"))), found[..., :2], found[..., 2])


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
