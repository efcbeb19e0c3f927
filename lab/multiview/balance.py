"""The fusion on real footage, against triangulated joints: `python -m lab.multiview.balance FOLDER`.

The folder holds one video for each camera and a Pose2Sim calibration, with its cameras in the same order.
"""

import tomllib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from crossview.analysis import Analyser
from crossview.arrays import Floats
from crossview.filenames import videos_in
from crossview.matching.signature import RATE_HZ
from crossview.track import Track
from lab.multiview.fusion import errors_by_views, subject_tracks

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


def reference(projections: Floats, tracks: Sequence[Track]) -> tuple[Floats, Floats]:
    """Triangulate one track from each camera at the fusion's ticks."""
    times_s = np.arange(round(max(track.end_s for track in tracks) * RATE_HZ) + 1) / RATE_HZ

    def sampled(track: Track, values: Floats) -> Floats:
        return np.asarray(
            make_interp_spline(track.times_s, values, 1)(times_s.clip(track.start_s, track.end_s))
        )

    points = np.stack([sampled(track, track.keypoints) for track in tracks], axis=2)
    return triangulate(projections, points, np.stack([sampled(t, t.confidence) for t in tracks], axis=2))


def main(folder: Path) -> None:
    """Print the error of method `learned` by the number of views fused."""
    videos = videos_in(folder)
    # The reference comes from BlazePose's heat-maps, which the network under test does not see.
    paper, learned = Analyser("paper"), Analyser("learned")
    projections = read_projections(next(folder.glob("*.toml")))
    truth, miss = reference(projections, [subject_tracks(paper, video)[0] for video in videos])
    print(f"Reference: median reprojection error {np.median(miss):.1f} px")
    views = {video.stem: subject_tracks(learned, video) for video in videos}
    for name, error in errors_by_views(views, truth, RATE_HZ).items():
        print(f"{name}: {error:.1f} mm")


if __name__ == "__main__":
    typer.run(main)
