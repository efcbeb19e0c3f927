"""Everything that a worker runs."""

from collections.abc import Callable, Mapping
from typing import Concatenate

from app.jobs import ANALYSE_CLIP, ANALYSE_PROBE, MAKE_PREVIEW, QUEUE_CLIPS, Job
from app.people.jobs import FUSE_POSE, REGROUP_PEOPLE
from app.sync.service import SYNC_CLOCKS
from workers import analysis, housekeeping, mqtt, people, previews, sync, webhooks
from workers.worker import Worker

JOBS: Mapping[Job, Callable[Concatenate[Worker, ...], None]] = {
    ANALYSE_CLIP: analysis.analyse,
    ANALYSE_PROBE: analysis.analyse,
    QUEUE_CLIPS: analysis.queue_clips,
    MAKE_PREVIEW: previews.make_preview,
    webhooks.DELIVER: webhooks.deliver,
    REGROUP_PEOPLE: people.regroup_people,
    FUSE_POSE: people.fuse_pose,
    SYNC_CLOCKS: sync.sync_clocks,
}
"""A job runs at least once: again after a crash, and again for as long as an outage lasts."""

ROUTINES: Mapping[Callable[[Worker], None], float] = {
    housekeeping.erase_files: 1,
    housekeeping.expire_clips: 1,
    housekeeping.forget_jobs: 60,
    Worker.tidy: 5,
    webhooks.dispatch: 0.25,
    mqtt.publish: 2,
    lambda worker: worker.meter.save(): 2,
}
"""Each is called over and over in a thread of its own, with this many seconds between calls."""
