"""Where a tracker, or whoever cropped a clip, puts the window around a person."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from crossview.arrays import Floats
from crossview.skeleton import Joint
from crossview.tracking.crops import windows_around
from lab.render.actors import Actor
from lab.render.cameras import Camera
from lab.render.geometry import log_uniform, wander

_FAR = 1e3


def follow(
    rng: np.random.Generator, actor: Actor, camera: Camera, fps: float, cut_edges: int
) -> tuple[Floats, Floats]:
    """Windows [T, 4] that follow the actor imperfectly, and the frame's first and last corner [T, 2, 2]."""

    def smooth(values: Floats, seconds: float) -> Floats:
        reach = min(int(3 * seconds * fps) + 1, len(values) - 1)
        padded = np.pad(
            values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd"
        )
        return np.asarray(gaussian_filter1d(padded, seconds * fps, axis=0)[reach:-reach])

    spot = smooth(actor.joints[:, Joint.PELVIS, None] * [1, 0, 1], log_uniform(rng, 0.15, 0.6))
    post = camera.project(spot + np.outer([0, actor.mesh.vertices[:, 1].max()], [0, 1, 0]))
    by_detector = rng.random() < 0.6
    if by_detector:  # the visible body's own bounds; otherwise a box of standing height on its spot
        points = camera.project(actor.outline())
        corners = np.stack([points.min(1), points.max(1)], axis=1)
    else:
        half = np.linalg.norm(post[:, 0] - post[:, 1], axis=1)[:, None, None] * np.array(
            [[-0.2, -0.5], [0.2, 0.5]]
        )
        corners = post.mean(1, keepdims=True) + half
    edges = np.tile([[-_FAR, -_FAR], [_FAR, _FAR]], (len(corners), 1, 1))
    for _ in range(cut_edges):
        _bring_an_edge_in(rng, edges, corners, least_shown=0.35 if by_detector else -0.1)
    if by_detector:
        corners = np.clip(corners, edges[:, :1], edges[:, 1:])
        anchor = post.mean(1, keepdims=True)  # smoothing about the spot keeps up with a turning camera
        corners = anchor + smooth(corners - anchor, log_uniform(rng, 0.06, 0.5))

    centre, size = corners.mean(1), np.diff(corners, axis=1)[:, 0]
    count, slack = len(centre), log_uniform(rng, 0.008, 0.045 if by_detector else 0.07)
    drift = slack * (wander(rng, (count, 3), rng.uniform(0.25, 0.9) * fps) + 0.6 * rng.normal(size=3))
    drift += log_uniform(rng, 0.0005, 0.008) * rng.normal(size=(count, 3))
    zoom = rng.uniform(1.15, 1.7) if rng.random() < 0.08 else rng.uniform(0.94, 1.06 if by_detector else 1.2)
    centre, size = centre + drift[:, :2] * [1, 0.6] * size[:, 1:], size * zoom * np.exp(drift[:, 2:])
    return windows_around(np.hstack([centre - size / 2, size])), edges


def _bring_an_edge_in(rng: np.random.Generator, edges: Floats, corners: Floats, least_shown: float) -> None:
    axis, side = ((0, 0), (0, 1), (1, 0), (1, 1))[rng.choice(4, p=[0.23, 0.23, 0.18, 0.36])]
    kept, lost = corners[:, 1 - side, axis], corners[:, side, axis]
    share = rng.uniform(0.05, 0.6)  # of the time that the body is cut at least this much
    edge = np.quantile(kept + rng.uniform(0.45, 1) * (lost - kept), 1 - share if side else share)
    edges[:, side, axis] = (np.maximum if side else np.minimum)(edge, kept + least_shown * (lost - kept))
