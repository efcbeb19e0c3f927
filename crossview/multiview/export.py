"""A pose sequence as TRC, for OpenSim and its kin, or as BVH, for animation tools. Y is up in both."""

from collections.abc import Iterator

import numpy as np

from crossview.multiview.angles import REST, local_rotations
from crossview.multiview.sequence import PoseSequence
from crossview.pose.normalise import bone_lengths
from crossview.skeleton import JOINT_NAMES, JOINTS, PARENTS

_LONE_FRAME_S = 1.0  # a single moment has no rate, and both formats want one
_TRC_FIELDS = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"
_ROTATION_CHANNELS = "Zrotation Xrotation Yrotation"


def to_trc(sequence: PoseSequence) -> str:
    """Markers in metres, with times from the first moment. Gaps stay gaps, and a missing joint is blank."""
    rate, count = f"{1 / _frame_s(sequence):.6g}", len(sequence.times_s)
    rows: list[list[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", "pose.trc"],
        [*_TRC_FIELDS.split()],
        [rate, rate, count, JOINTS, "m", rate, 1, count],
        ["Frame#", "Time", *(cell for name in JOINT_NAMES for cell in (name, "", ""))],
        ["", "", *(f"{axis}{marker + 1}" for marker in range(JOINTS) for axis in "XYZ")],
        [],
    ]
    lines = ["\t".join(map(str, row)) for row in rows]
    for frame, time_s in enumerate(sequence.times_s - sequence.times_s[0]):
        joints = zip(sequence.pose[frame].tolist(), sequence.confidence[frame], strict=True)
        cells = (f"{x:z.4f}\t{y:z.4f}\t{z:z.4f}" if seen else "\t\t" for (x, y, z), seen in joints)
        lines.append("\t".join([str(frame + 1), f"{time_s:.5f}", *cells]))
    return "\n".join(lines) + "\n"


def to_bvh(sequence: PoseSequence) -> str:
    """A skeleton in centimetres whose rest is a T-pose. BVH has no clock, so gaps are closed up."""
    frame_s = _frame_s(sequence)
    offsets = 100 * REST * np.median(bone_lengths(sequence.pose), axis=0)[:, None]
    turned: list[int] = []  # the bone whose rotation each node carries, in the order of the file

    def node(name: str, offset: str, joint: int) -> Iterator[str]:
        turned.append(joint)
        root = joint == 0
        channels = "6 Xposition Yposition Zposition" if root else "3"
        yield from (f"{'ROOT' if root else 'JOINT'} {name}", "{", f"\tOFFSET {offset}")
        yield f"\tCHANNELS {channels} {_ROTATION_CHANNELS}"
        yield from (f"\t{line}" for line in beyond(joint))
        yield "}"

    def beyond(joint: int) -> Iterator[str]:
        """What hangs from the node that turns the bone to `joint`."""
        name, offset = JOINT_NAMES[joint], " ".join(f"{value:z.4f}" for value in offsets[joint])
        children = [child for child in range(JOINTS) if PARENTS[child] == joint]
        if not children:
            yield from ("End Site", "{", f"\tOFFSET {offset}", "}")
        for child in children:
            # A node turns all its children as one, so where the body forks each bone gets its own.
            label = name if len(children) == 1 else f"{name}_to_{JOINT_NAMES[child]}"
            yield from node(label, offset, child)

    hierarchy = list(node(JOINT_NAMES[0], "0 0 0", 0))
    rotations = local_rotations(sequence.pose)
    angles = np.hstack([rotations[bone].as_euler("ZXY", degrees=True) for bone in turned])
    # Unwrapped, so that a player which blends frames takes the short way round.
    frames = np.hstack([100 * sequence.pose[:, 0], np.unwrap(angles, period=360, axis=0)])
    motion = [" ".join(f"{value:z.3f}" for value in frame.tolist()) for frame in frames]
    timing = [f"Frames: {len(frames)}", f"Frame Time: {frame_s:.7f}"]
    return "\n".join(["HIERARCHY", *hierarchy, "MOTION", *timing, *motion]) + "\n"


def _frame_s(sequence: PoseSequence) -> float:
    if not len(sequence.times_s):
        raise ValueError("there is no pose to export")
    steps = np.diff(sequence.times_s)
    return float(np.quantile(steps, 0.5, method="lower")) if len(steps) else _LONE_FRAME_S
