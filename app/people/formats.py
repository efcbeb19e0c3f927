"""Tracks in other tools' formats. Those count frames, so boxes and joints are placed by the clip's rate."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from app.tables import Clip
from crossview.arrays import Floats
from crossview.matching.signature import LONGEST_BRIDGE_S
from crossview.skeleton import JOINT_NAMES, PARENTS
from crossview.track import Track

COCO_JOINTS = (
    "nose",
    *(
        f"{side}_{joint}"
        for joint in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
_COCO_BONES = [  # these count their joints from 1, unlike the rest of the format
    (COCO_JOINTS.index(JOINT_NAMES[parent]) + 1, COCO_JOINTS.index(name) + 1)
    for name, parent in zip(JOINT_NAMES, PARENTS, strict=True)
    if {name, JOINT_NAMES[parent]} <= set(COCO_JOINTS)
] + [(6, 7), (6, 12), (7, 13), (12, 13)]  # the torso
_VISIBLE = 0.2  # a joint of lower confidence is given as labelled but hidden
_ROWS_AT_ONCE = 5000


def mot_rows(number: int, track: Track, fps: float) -> Floats:
    """[F, 6] frame, id and box for every frame in view, all counted from 1."""
    frames = np.arange(round(track.start_s * fps), round(track.end_s * fps) + 1)
    position = np.interp(frames / fps, track.times_s, np.arange(len(track)))
    between_s = track.times_s[np.ceil(position).astype(int)] - track.times_s[position.astype(int)]
    frames = frames[(between_s <= LONGEST_BRIDGE_S) | np.isin(frames, np.rint(track.times_s * fps))]
    left, top, width, height = (np.interp(frames / fps, track.times_s, side) for side in track.boxes.T)
    return np.column_stack([frames + 1, np.full(len(frames), number), left + 1, top + 1, width, height])


def mot_text(tracks: Iterable[Floats]) -> Iterator[str]:
    """A MOTChallenge file from `mot_rows`, by frame. Where a person's tracks overlap, the first is kept."""
    rows = np.concatenate([np.empty((0, 6)), *tracks])
    rows = rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]]
    line = "{:.0f},{:.0f},{:.2f},{:.2f},{:.2f},{:.2f},1,-1,-1,-1\n"
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        yield "".join(line.format(*row) for row in rows[at : at + _ROWS_AT_ONCE].tolist())


def coco_keypoints(track_id: str, track: Track, clip: Clip) -> dict[str, Any]:
    """A COCO keypoints file with an image for each moment. The face's joints are unlabelled."""
    points = np.zeros((len(track), len(COCO_JOINTS), 3))
    for at, name in enumerate(COCO_JOINTS):
        if name in JOINT_NAMES:
            joint = JOINT_NAMES.index(name)
            visibility = np.digitize(track.confidence[:, joint], [0, _VISIBLE], right=True)
            points[:, at] = np.column_stack(
                [track.keypoints[:, joint] * (visibility > 0)[:, None], visibility]
            )
    frames, moments = np.unique(np.rint(track.times_s * clip.fps).astype(int), return_index=True)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for frame, at in zip(frames.tolist(), moments.tolist(), strict=True):
        box = track.boxes[at].astype(float).round(1).tolist()
        size = {"width": clip.width, "height": clip.height}
        images.append(
            {"id": frame, "file_name": f"{frame:06}.jpg", "time_s": float(track.times_s[at])} | size
        )
        annotations.append(
            {
                "id": len(annotations) + 1,  # pycocotools takes an id of 0 for "no match"
                "image_id": frame,
                "category_id": 1,
                "track_id": track_id,
                "bbox": box,
                "area": round(box[2] * box[3], 1),
                "iscrowd": 0,
                "num_keypoints": int(np.count_nonzero(points[at, :, 2])),
                "keypoints": [v for x, y, seen in points[at].round(1).tolist() for v in (x, y, int(seen))],
            }
        )
    person = {"id": 1, "name": "person", "supercategory": "person"}
    return {
        "info": {"description": f"crossview track {track_id} of clip {clip.id}"},
        "images": images,
        "annotations": annotations,
        "categories": [person | {"keypoints": COCO_JOINTS, "skeleton": _COCO_BONES}],
    }
