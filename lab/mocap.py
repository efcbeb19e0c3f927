"""Motion-capture takes, split by subject. `docs/training.md` gives the folder's form."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from crossview.arrays import Floats
from crossview.skeleton import JOINT_NAMES

Split = Literal["train", "held-out"]

FPS = 15
HELD_OUT_SUBJECTS = frozenset({2, 8, 13, 14, 38, 39, 45, 46, 47, 56, 131, 133})
_UNUSED_SUBJECTS = frozenset({1, 3, 125, 126})  # climbing and swimming: not on the floor


@dataclass(frozen=True, eq=False)
class Take:
    """One recording. `joints` is [T, J, 3] in the project's joint order: world metres, Y up, at `FPS`."""

    name: str
    subject: int
    description: str
    walk: bool
    joints: Floats


def load_takes(folder: Path, split: Split) -> list[Take]:
    """Every take of the split's subjects, in the order of the folder's index."""
    with (folder / "index.csv").open(newline="", encoding="utf-8") as index:
        rows = {row["take"]: row for row in csv.DictReader(index)}
    subjects = {int(row["subject"]) for row in rows.values()} - _UNUSED_SUBJECTS
    takes = []
    for subject in sorted(
        subjects & HELD_OUT_SUBJECTS if split == "held-out" else subjects - HELD_OUT_SUBJECTS
    ):
        with np.load(folder / f"subject_{subject:02d}.npz") as stored:
            names = stored["joint_names"].tolist()
            takes += [
                Take(
                    name,
                    subject,
                    row["description"],
                    row["walk"] == "1",
                    _project_joints(stored[name], names),
                )
                for name, row in rows.items()
                if int(row["subject"]) == subject
            ]
    return takes


def _project_joints(captured: Floats, names: list[str]) -> Floats:
    at = {
        name.replace("l_", "left_", 1) if name.startswith("l_") else name.replace("r_", "right_", 1): joint
        for name, joint in zip(names, captured.astype(np.float32).swapaxes(0, 1), strict=True)
    }
    at["pelvis"] = (at["left_hip"] + at["right_hip"]) / 2
    at["neck"] = (at["left_shoulder"] + at["right_shoulder"]) / 2
    at["head"] = at[
        "head_top"
    ]  # the capture's `head` is the top of the neck; this one is level with the ears
    return np.stack([at[name] for name in JOINT_NAMES], axis=1)
