"""Known poses: a few seconds of motion capture that no model here was trained on.

`python -m lab.dictionary MOCAP --fixture tests/poses.safetensors` writes them. They were obtained from
mocap.cs.cmu.edu. The database was created with funding from NSF EIA-0196217.
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.spatial.transform import Rotation

from crossview.arrays import Floats

FPS = 15
ACTIONS = ("walk", "run", "boxing", "wash")


def known_poses(action: str) -> tuple[Floats, Floats]:
    """Times [T] and poses [T, J, 3] along the world's axes, with the pelvis at the origin."""
    joints = load_file(Path(__file__).with_suffix(".safetensors"))[action].astype(float)
    return np.arange(len(joints)) / FPS, joints - joints[:, :1]


def turned(pose: Floats, yaw: Floats | float, pitch: float = 0.0) -> Floats:
    """A pose [T, J, 3] turned to its left by a yaw, or one [T] for each moment, and then tipped forwards."""
    angles = np.stack(np.broadcast_arrays(yaw, np.full(len(pose), pitch)), axis=-1)
    return pose @ Rotation.from_euler("yx", angles).as_matrix().swapaxes(1, 2)


def error_mm(found: Floats, truth: Floats) -> float:
    return 1000 * float(np.linalg.norm(found - truth, axis=-1).mean())
