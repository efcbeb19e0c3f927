"""Delivering webhooks. One job at a time works through a receiver's events, so they arrive in order."""

import logging

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.database import database_time
from app.events.reading import newest_id, read_after
from app.jobs import DELIVER_WEBHOOK, enqueue
from app.webhooks.sending import PATIENCE_S, send
from app.webhooks.service import events_for
from app.webhooks.tables import Webhook
from workers.worker import Worker

_EVENTS_PER_JOB = 50  # then other chores get a turn
_SILENT_JOB_S = 4 * PATIENCE_S  # after which another is queued
_LONGEST_PAUSE_S = 60
log = logging.getLogger(__name__)


def dispatch(worker: Worker) -> None:
    """Queue a job for each webhook that is behind the log, unless it has one or is waiting to retry."""
    with worker.db.read() as session:
        if not _due(session):
            return
    with worker.db.write() as session:
        for webhook in _due(session):
            webhook.run += 1
            webhook.due_at = database_time(session) + _SILENT_JOB_S
            enqueue(session, DELIVER_WEBHOOK, webhook.id, webhook.run)


def deliver(worker: Worker, webhook_id: str, run: int) -> None:
    for left in reversed(range(_EVENTS_PER_JOB)):
        with worker.db.read() as session:
            if (webhook := _current(session, webhook_id, run)) is None:
                return
            batch = read_after(session, webhook.last_event_id, events_for(webhook), limit=1)
        error = None
        if batch.events and (reason := send(webhook, batch.events[0], worker.settings.webhook_hosts)):
            error = f"Event {batch.last_id}: {reason}"
            log.warning("a webhook failed: %s", error, extra={"webhook_id": webhook_id})
        going_on = bool(left and batch.events and not error and not worker.stopping.is_set())
        with worker.db.write() as session:
            if (webhook := _current(session, webhook_id, run)) is None:
                return
            webhook.error, webhook.failures = error, webhook.failures + 1 if error else 0
            webhook.last_event_id = webhook.last_event_id if error else batch.last_id
            pause_s = _SILENT_JOB_S if going_on else retry_pause_s(webhook.failures)
            webhook.due_at = database_time(session) + pause_s
        if not going_on:
            return


def retry_pause_s(failures: int) -> float:
    """None after a success, then 1 s, 2 s, 4 s and so on. It stays short, so a receiver soon catches up."""
    return min(2.0 ** min(failures - 1, 10), _LONGEST_PAUSE_S) if failures else 0


def _due(session: Session) -> list[Webhook]:
    # One that failed gets its retry even if the event was erased meanwhile, which clears the error.
    behind = (Webhook.last_event_id < newest_id(session)) | (Webhook.failures > 0)
    webhooks = session.scalars(sa.select(Webhook).where(behind, Webhook.due_at <= database_time(session)))
    return [webhook for webhook in webhooks if webhook.key.active]


def _current(session: Session, webhook_id: str, run: int) -> Webhook | None:
    webhook = session.get(Webhook, webhook_id)
    return webhook if webhook and webhook.run == run and webhook.key.active else None
