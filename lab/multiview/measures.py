"""The error of a whole take."""

import numpy as np
from scipy.spatial.transform import Rotation

from crossview.arrays import Floats
from crossview.multiview import PoseSequence


def take_error_mm(found: Floats, truth: Floats) -> float:
    """The mean joint error of poses [T, J, 3] from the pelvis, after one rotation and scale for them all."""
    found, truth = ((pose - pose[:, :1]).reshape(-1, 3) for pose in (found, truth))
    found = Rotation.align_vectors(truth, found)[0].apply(found)
    found = found * np.vdot(found, truth) / np.vdot(found, found)
    return 1000 * float(np.linalg.norm(found - truth, axis=1).mean())


def sequence_error_mm(found: PoseSequence, truth: Floats, fps: float) -> float:
    """The same, against poses that start at time zero, each moment against its nearest frame."""
    frames = np.minimum(np.round(found.times_s * fps).astype(int), len(truth) - 1)
    return take_error_mm(found.pose, truth[frames])
