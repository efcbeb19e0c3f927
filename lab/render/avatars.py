"""Rigged people, reduced to the project's skeleton and to the detail that a picture can show."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from crossview.arrays import Floats, Ints
from crossview.skeleton import JOINT_NAMES, JOINTS, Joint
from lab.mocap import Split
from lab.render.geometry import unit
from lab.render.mesh import Mesh, Part, join

HELD_OUT = (
    *("AIAN_F_2", "AIAN_M_2", "Asian_F_3", "Asian_M_3", "Black_F_3", "Black_M_3", "Hispanic_F_3"),
    *("Hispanic_M_3", "MENA_F_2", "MENA_M_3", "NHPI_M_2", "White_F_3", "White_M_3", "X_NHPI_F_3"),
)

# The rig's joint at each of ours, which is also where the rig's next bone starts.
_LIMBS = {"Arm": "shoulder", "ForeArm": "elbow", "Hand": "wrist"} | {
    "UpLeg": "hip",
    "Leg": "knee",
    "Foot": "ankle",
    "ToeBase": "toe",
}
_SIDED = {side + rig: f"{side.lower()}_{ours}" for side in ("Left", "Right") for rig, ours in _LIMBS.items()}
_BONES = {"Hips": Joint.PELVIS, "Spine1": Joint.NECK, "Neck": Joint.HEAD} | {
    rig: Joint(JOINT_NAMES.index(ours) + 1)
    for rig, ours in _SIDED.items()
    if not ours.endswith(("wrist", "toe"))
}
_ARM, _LEG = [Part.TORSO, Part.ARMS, Part.ARMS], [Part.THIGHS, Part.THIGHS, Part.SHINS, Part.FEET]
_PART_OF_BONE = np.array([Part.TORSO, Part.TORSO, Part.HEAD, *_ARM, *_ARM, *_LEG, *_LEG])


@dataclass(frozen=True, eq=False)
class Avatar:
    """A mesh and its joints [J, 3] in a T-pose, standing on Y = 0."""

    name: str
    mesh: Mesh
    joints: Floats

    @property
    def skin(self) -> Floats:
        """The colour [3] of the hands."""
        hands = np.abs(self.mesh.vertices[:, 0]) > self.joints[Joint.LEFT_WRIST, 0] + 0.03
        return np.asarray(np.median(self.mesh.colours[hands], axis=0))


def load_avatars(folder: Path, split: Split, cell_m: float) -> list[Avatar]:
    """The split's avatars, with vertices merged to about one in each `cell_m` cube."""
    files = [
        file
        for file in sorted(folder.glob("*.npz"))
        if file.stem.startswith(HELD_OUT) == (split == "held-out")
    ]
    if not files:
        raise FileNotFoundError(f"no avatars in {folder}")
    return [_load(file, cell_m) for file in files]


def _load(file: Path, cell_m: float) -> Avatar:
    with np.load(file) as stored:
        rig = dict(stored)
    names, vertices = rig["joint_names"].tolist(), rig["vertices"].astype(np.float64)
    at = {ours: rig["rest_joints"][names.index(name)] for name, ours in _SIDED.items()}
    at["pelvis"] = (at["left_hip"] + at["right_hip"]) / 2
    at["neck"] = (at["left_shoulder"] + at["right_shoulder"]) / 2
    at["head"] = rig["rest_joints"][names.index("Head")] + [0, 0.05, -0.02]

    bone_of: list[int] = []
    for name, parent in zip(names, rig["parents"], strict=True):
        bone_of.append(_BONES[name] if name in _BONES else bone_of[parent])
    weights = np.zeros((len(vertices), JOINTS))
    np.add.at(
        weights,
        (np.arange(len(vertices))[:, None], np.array(bone_of)[rig["skin_joints"]]),
        rig["skin_weights"],
    )

    # X = 0 is a cell boundary, so the legs stay apart; hair has cells of its own, to stay off the scalp.
    cells = np.floor(vertices / cell_m).astype(np.int64) @ [1, 1 << 12, 1 << 24]
    colours = np.zeros((len(vertices), 3))
    for material in np.unique(rig["face_material"]):
        texture = np.asarray(Image.open(file.with_name(f"{file.stem}_tex{material}.jpg")).convert("RGB"))
        used = np.unique(rig["faces"][rig["face_material"] == material])
        column, row = ((rig["uv"][used].astype(np.float64) % 1) * texture.shape[1::-1]).astype(int).T
        colours[used] = texture[row, column] / 255
        cells[used] += int(material) << 40

    mesh = _simplify(vertices, rig["normals"].astype(np.float64), colours, weights, rig["faces"], cells)
    return Avatar(file.stem, mesh, np.array([at[name] for name in JOINT_NAMES], np.float64))


def _simplify(
    vertices: Floats, normals: Floats, colours: Floats, weights: Floats, faces: Ints, cells: Ints
) -> Mesh:
    """Average the vertices that share a grid cell."""
    _, merged, counts = np.unique(cells, return_inverse=True, return_counts=True)

    def mean(values: Floats) -> Floats:
        return np.stack([np.bincount(merged, column) / counts for column in values.T], axis=1)

    faces = merged[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    weights = mean(weights)
    bones = np.argsort(-weights, axis=1)[:, :2]
    shares = np.take_along_axis(weights, bones, axis=1)
    parts, blend = _PART_OF_BONE[bones[:, 0]], shares[:, 1] / shares.sum(1)
    return join([Mesh(mean(vertices), unit(mean(normals)), mean(colours), parts, bones, blend, faces)])
