"""Reference poses: a table with a row for each frame, as a spreadsheet or a capture system saves it."""

import csv
import io
import math
import re
from pathlib import Path
from typing import Literal

import numpy as np

from crossview.arrays import Floats
from crossview.pose.normalise import bone_lengths
from crossview.skeleton import JOINT_NAMES, JOINTS, Joint
from crossview.vectors import directions

Unit = Literal["m", "cm", "mm"]
Up = Literal["y", "z"]

POSES_FILE = "poses.csv"
COLUMNS = [f"{joint}_{axis}" for joint in JOINT_NAMES for axis in "xyz"]
_READ = COLUMNS[3 * Joint.HEAD :]  # the pelvis and the neck follow from the hips and the shoulders
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_BLANK = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_THIGH_M = (0.15, 0.7)
_FARTHEST_M = 2.0  # no bone is longer


class RigError(ValueError):
    """A rig's files do not fit together. The message names the file and the cause."""


def read_poses(path: Path, length: Unit = "m", up: Up = "y") -> Floats:
    """The poses [T, J, 3] in metres with Y up. A frame with a blank cell is NaN throughout."""
    header, rows = _table(path)
    at = [header.index(name) for name in _READ]
    marks: set[str] = set()
    values = np.zeros((len(rows), len(COLUMNS)))
    for (line, cells), row in zip(rows, values, strict=True):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise RigError(f"{path}, line {line}: more cells than the header has. Quote decimal commas.")
        cells += [""] * (len(header) - len(cells))
        try:
            row[-len(at) :] = [_number(cells[column], marks) for column in at]
        except ValueError as error:
            raise RigError(f"{path}, line {line}: {error}") from None
    if rows and (unfilled := np.isnan(values).all(0)).any():
        raise RigError(f"{path}: the column {COLUMNS[unfilled.argmax()]} is empty")
    poses = values.reshape(-1, JOINTS, 3) * _METRES[length]
    if up == "z":
        poses = poses[..., [0, 2, 1]] * [1, 1, -1]
    poses[:, Joint.PELVIS] = poses[:, [Joint.LEFT_HIP, Joint.RIGHT_HIP]].mean(1)
    poses[:, Joint.NECK] = poses[:, [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]].mean(1)
    whole = np.isfinite(poses).all((1, 2))
    poses[~whole] = np.nan
    _check_bodies(path, poses[whole], np.array([line for line, _ in rows])[whole].tolist())
    return poses


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header's names, and the rows below it with their line numbers."""
    try:
        text = path.read_text("utf-8-sig", errors="replace")  # titles and notes may be in any encoding
        # Before the header, a title may come. The delimiter is the one that splits some line into its names.
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            for cells in reader:
                header = [_name(cell) for cell in cells]
                if len(set(header) & set(_READ)) < 2:
                    continue
                if wrong := [name for name in _READ if header.count(name) != 1]:
                    raise RigError(f"{path}: the header must have the column {wrong[0]} exactly once")
                while not header[-1]:
                    header.pop()
                return header, [(reader.line_num, row) for row in reader if _is_frame(row)]
    except (OSError, csv.Error) as error:
        raise RigError(f"{path} cannot be read: {error}") from error
    raise RigError(f"{path} has no header with columns such as left_knee_x. Save it as CSV in UTF-8.")


def _is_frame(cells: list[str]) -> bool:
    """A frame has numbers, or says that it has none. Empty rows, units and notes do not."""
    filled = {cell.strip().lower() for cell in cells} - {""}
    return bool(filled) and (filled <= _BLANK or any(map(str.isdigit, "".join(filled))))


def _name(cell: str) -> str:
    """`Left Knee X` and `LeftKnee.x` are `left_knee_x`."""
    return "_".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", cell)).lower()


def _number(cell: str, marks: set[str]) -> float:
    """A cell's value. `marks` gathers the file's decimal marks: with two, one may be grouping thousands."""
    text = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if text in _BLANK:
        return math.nan
    marks |= {".", ","} & set(text)
    if not _NUMBER.fullmatch(text) or len(marks) > 1:
        raise ValueError(f"{cell!r} is not a plain number. Use one decimal mark, and no units or grouping.")
    return float(text.replace(",", "."))


def _check_bodies(path: Path, poses: Floats, lines: list[int]) -> None:
    """Wrong units or axes would otherwise train a model without complaint."""
    if not len(poses):
        raise RigError(f"{path} has no row with every joint")
    lengths = bone_lengths(poses)
    thigh_m = np.median(lengths[:, Joint.LEFT_KNEE])
    if not _THIGH_M[0] < thigh_m < _THIGH_M[1]:
        raise RigError(f"{path}: the thigh comes out as {thigh_m:.3g} m long. State the right unit.")
    if (odd := (lengths.max(1) > _FARTHEST_M) | (lengths[:, 1:].min(1) == 0)).any():
        raise RigError(f"{path}, line {lines[odd.argmax()]}: a bone has no length, or an impossible one")
    if directions(poses[:, Joint.NECK] - poses[:, Joint.PELVIS]).mean(0)[1] < 0.5:
        raise RigError(f"{path}: the body is not upright. State which axis is up.")
