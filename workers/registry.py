"""Everything that a worker runs."""

from collections.abc import Callable, Mapping
from typing import Concatenate

from app import jobs
from workers import analysis, housekeeping, mqtt, people, previews, sync, webhooks
from workers.worker import Worker

JOBS: Mapping[jobs.Job, Callable[Concatenate[Worker, ...], None]] = {
    jobs.ANALYSE_CLIP: analysis.analyse,
    jobs.ANALYSE_PROBE: analysis.analyse,
    jobs.QUEUE_CLIPS: analysis.queue_clips,
    jobs.MAKE_PREVIEW: previews.make_preview,
    jobs.DELIVER_WEBHOOK: webhooks.deliver,
    jobs.REGROUP_PEOPLE: people.regroup_people,
    jobs.FUSE_POSE: people.fuse_pose,
    jobs.SYNC_CLOCKS: sync.sync_clocks,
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
