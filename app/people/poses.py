"""A person's pose from all their views: ordered by the API, fused by a worker, and kept until it is stale."""

from typing import NamedTuple

import numpy as np
from fastapi import Response
from safetensors.numpy import load, save
from sqlalchemy.orm import Session

from app.arrays import with_arrays
from app.jobs import FUSE_POSE, enqueue
from app.people.schemas import PoseOut
from app.people.service import sightings_of
from app.people.tables import FusedPose
from app.schemas import utc
from app.tables import Status
from app.tracks.index import Sighting
from crossview.multiview import PoseSequence
from crossview.skeleton import JOINT_NAMES

FAILED = "The views could not be fused. The worker's log has the error."


class Pose(NamedTuple):
    """`sequence` counts its times from the scene time `starts_at`, and is there once `ready`."""

    status: Status
    starts_at: float
    sequence: PoseSequence | None


def origin_of(sightings: list[Sighting]) -> float:
    return min(each.placed_at for each in sightings)


def order_pose(session: Session, person_id: str) -> Pose:
    if session.get(FusedPose, person_id) is None:
        session.add(FusedPose(person_id=person_id))
        enqueue(session, FUSE_POSE, person_id, key=person_id)
    return Pose("queued", origin_of(sightings_of(session, [person_id])[person_id]), None)


def pack(sequence: PoseSequence) -> bytes:
    return save({name: np.ascontiguousarray(array) for name, array in sequence._asdict().items()})


def read_pose(session: Session, person_id: str, from_s: float, to_s: float) -> Pose | None:
    """A span of a person's pose, or None if it has not been ordered."""
    if (row := session.get(FusedPose, person_id)) is None:
        return None
    starts_at = origin_of(sightings_of(session, [person_id])[person_id])
    if row.arrays is None:
        return Pose(row.status, starts_at, None)
    arrays = load(row.arrays)
    wanted = (arrays["times_s"] >= from_s) & (arrays["times_s"] <= to_s)
    return Pose(
        row.status, starts_at, PoseSequence(**{name: array[wanted] for name, array in arrays.items()})
    )


def describe_pose(pose: Pose) -> Response:
    error = FAILED if pose.status == "failed" else None
    reply = PoseOut(
        status=pose.status, error=error, starts_at=utc(pose.starts_at), joint_names=list(JOINT_NAMES)
    )
    arrays = pose.sequence._asdict() if pose.sequence else {}
    return with_arrays(reply, **{name: array.round(4) for name, array in arrays.items()})
