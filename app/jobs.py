"""The work that the API hands to workers, by name. `workers/registry.py` has the function for each."""

from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa
from dbos import DBOSClient, EnqueueOptions, WorkflowSerializationFormat
from sqlalchemy.orm import Session

from app.tables import Bell


class Queue(StrEnum):
    """A worker serves all the queues at once, so a job waits only for others of its own kind."""

    PROBES = "probes"
    CLIPS = "clips"
    PREVIEWS = "previews"
    SCENES = "scenes"  # jobs with the same `key` run one at a time, across all workers
    CHORES = "chores"  # mostly waiting on the network, so several run at once


@dataclass(frozen=True)
class Job:
    name: str
    queue: Queue


ANALYSE_CLIP = Job("analyse_clip", Queue.CLIPS)
ANALYSE_PROBE = Job("analyse_probe", Queue.PROBES)
QUEUE_CLIPS = Job("queue_clips", Queue.CHORES)
MAKE_PREVIEW = Job("make_preview", Queue.PREVIEWS)
REGROUP_PEOPLE = Job("regroup_people", Queue.SCENES)
FUSE_POSE = Job("fuse_pose", Queue.SCENES)
SYNC_CLOCKS = Job("sync_clocks", Queue.SCENES)
DELIVER_WEBHOOK = Job("deliver_webhook", Queue.CHORES)


def enqueue(
    session: Session,
    job: Job,
    *ids: str | float,
    key: str | None = None,
    once: str | None = None,
    priority: int | None = None,
    delay_s: float | None = None,
) -> None:
    """Queue a job in a write transaction: it exists if and only if the transaction commits.

    Args:
        ids: The job's arguments. They outlive deletion for a while, so never names or content.
        key: Required on `Queue.SCENES`: the id of the scene or person.
        once: The job is dropped if a recent one had the same name and `once`.
        priority: Lower goes first. Jobs with none go before all others.
    """
    options = EnqueueOptions(
        workflow_name=job.name,
        queue_name=job.queue.value,
        serialization_type=WorkflowSerializationFormat.PORTABLE,
    )
    if key:
        options["queue_partition_key"] = key
    if once:
        options["workflow_id"] = f"{job.name}:{once}"
    if priority:
        options["priority"] = priority
    if delay_s:
        options["delay_seconds"] = delay_s
    queue: DBOSClient = session.info["queue"]
    queue.enqueue_in_transaction(session, options, *ids)
    ring = sa.update(Bell).where(Bell.queue == job.queue.value).values(rings=Bell.rings + 1)
    if not session.connection().execute(ring).rowcount:
        session.connection().execute(sa.insert(Bell).values(queue=job.queue.value, rings=1))
