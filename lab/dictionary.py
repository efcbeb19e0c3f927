"""Learn method `paper`'s pose dictionary: `python -m lab.dictionary MOCAP`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from safetensors.numpy import save_file
from sklearn.decomposition import MiniBatchDictionaryLearning

from crossview.arrays import Floats
from crossview.pose.dictionary import DICTIONARY_PATH, Dictionary
from crossview.pose.normalise import across, axes_from, bone_lengths, bones, join_bones
from crossview.skeleton import JOINTS, MIRRORED
from lab.mocap import FPS, Take, load_takes

ATOMS = 48
_POSES = 20_000
_BONE_JITTER = 0.06  # a 2D detector puts joints a little elsewhere than markers do
_FIXTURE_ACTIONS = ("walk", "run", "boxing", "wash")


def training_poses(takes: list[Take], rng: np.random.Generator) -> Floats:
    """Poses [N, J, 3] of one size in the body's frame: half from walks, and each also mirrored."""
    groups = [np.concatenate([take.joints for take in takes if take.walk == walk]) for walk in (True, False)]
    poses = np.concatenate([rng.choice(group, _POSES // 4) for group in groups])
    sizes = bone_lengths(poses).sum(1)
    stretch = (sizes.mean() / sizes)[:, None] * rng.normal(1, _BONE_JITTER, (len(poses), JOINTS))
    poses = join_bones(bones(poses) * stretch[..., None]) @ axes_from(np.array([0.0, 1, 0]), across(poses))
    return np.concatenate([poses, poses[:, MIRRORED] * [-1, 1, 1]])


def learn_dictionary(poses: Floats, atoms: int = ATOMS) -> Dictionary:
    """The mean of poses [N, J, 3], and atoms of which a few add up to each one's departure from it."""
    mean = poses.mean(0)
    learner = MiniBatchDictionaryLearning(
        atoms, alpha=0.02, transform_algorithm="lasso_lars", max_iter=2, random_state=0
    )
    codes = learner.fit_transform((poses - mean).reshape(len(poses), -1))
    departures = (learner.components_ * np.abs(codes).mean(0)[:, None]).reshape(atoms, JOINTS, 3)
    basis = np.concatenate([mean[None], departures])
    return Dictionary(basis.astype(np.float32, order="C"), bone_lengths(poses).mean(0).astype(np.float32))


def save_fixture(takes: list[Take], path: Path) -> None:
    """Write three seconds each of a few actions, as the tests' known poses."""
    length = 3 * FPS
    arrays = {}
    for action in _FIXTURE_ACTIONS:
        fitting = [take.joints for take in takes if action in take.description.lower()]
        joints = next((joints for joints in fitting if len(joints) >= length), max(fitting, key=len))
        first = max(len(joints) - length, 0) // 2
        arrays[action] = joints[first : first + length].astype(np.float16, order="C")
    credit = "From mocap.cs.cmu.edu. The database was created with funding from NSF EIA-0196217."
    save_file(arrays, path, {"credit": credit, "fps": str(FPS)})


def main(
    mocap: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    fixture: Annotated[Path | None, typer.Option(help="Also write a few held-out poses here.")] = None,
) -> None:
    """Learn the dictionary from the training subjects and write it into the package."""
    poses = training_poses(load_takes(mocap, "train"), np.random.default_rng(0))
    save_file(vars(learn_dictionary(poses)), DICTIONARY_PATH)
    if fixture:
        save_fixture(load_takes(mocap, "held-out"), fixture)


if __name__ == "__main__":
    typer.run(main)
