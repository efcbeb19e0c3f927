"""The figures of the whole service, workers included. Every API process reports the same ones."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy.orm import Session

from app.events.log import EventType
from app.events.reading import count_after
from app.health.service import live_workers
from app.identify.tables import Identification
from app.metrics.counters import COUNTERS, EVENTS, PROBES, VIDEO
from app.metrics.requests import PREFIX
from app.metrics.tables import Total
from app.mqtt.tables import Publisher
from app.service import Service
from app.settings import Settings
from app.tables import PENDING, Clip, Status
from app.webhooks.schemas import WebhookStatus
from app.webhooks.service import describe_webhook
from app.webhooks.tables import Webhook
from crossview.matching import Outcome

# These series exist at zero, or Prometheus would miss their first rise.
_KNOWN_LABELS = {EVENTS: get_args(EventType), PROBES: get_args(Outcome), VIDEO: ("ready", "failed")}


@dataclass(frozen=True)
class SharedCollector:
    service: Service

    def collect(self) -> Iterator[Metric]:
        with self.service.db.read() as session:
            yield from _totals(session)
            yield from _workers(session)
            yield from _work(session)
            yield from _subscribers(session, self.service.settings)


def _totals(session: Session) -> Iterator[Metric]:
    totals = session.scalars(sa.select(Total)).all()
    for counter in COUNTERS:
        family = CounterMetricFamily(f"{PREFIX}_{counter.name}", counter.meaning, labels=[counter.label])
        values = {total.label: total.value for total in totals if total.name == counter.name}
        for label in sorted({*values, *_KNOWN_LABELS.get(counter, ())}):
            family.add_metric([label], values.get(label, 0))
        yield family


def _workers(session: Session) -> Iterator[Metric]:
    workers = live_workers(session)
    yield _gauge("workers", "Workers that are alive, with their models loaded.", len(workers))
    yield _gauges("worker_devices", "Those workers by device.", "device", Counter(w.device for w in workers))
    speed = sum(worker.speed or 0 for worker in workers)
    yield _gauge("analysis_speed_ratio", "Seconds of video that the workers can analyse in a second.", speed)


def _work(session: Session) -> Iterator[Metric]:
    by_status = (
        sa.select(Clip.status, sa.func.count()).where(Clip.camera_id.is_not(None)).group_by(Clip.status)
    )
    clips = dict.fromkeys(get_args(Status), 0) | dict(session.execute(by_status).all())
    yield _gauges("clips", "Clips in all scenes.", "status", clips)
    stored = session.scalar(sa.select(sa.func.sum(Clip.size_bytes)))
    yield _gauge("stored_video_bytes", "Size of the clips and probes, without previews.", stored)
    left = sa.select(sa.func.sum(Clip.duration_s * (1 - Clip.progress))).where(Clip.status.in_(PENDING))
    yield _gauge("backlog_video_seconds", "Video that is still to be analysed.", session.scalar(left))
    asked = sa.select(sa.func.min(Identification.created_at)).where(Identification.status == "queued")
    wait_s = time.time() - asked_at if (asked_at := session.scalar(asked)) else 0
    yield _gauge("identification_wait_seconds", "Age of the oldest unanswered identification.", wait_s)


def _subscribers(session: Session, settings: Settings) -> Iterator[Metric]:
    webhooks = [describe_webhook(session, row) for row in session.scalars(sa.select(Webhook)).all()]
    statuses = dict.fromkeys(get_args(WebhookStatus), 0) | Counter(webhook.status for webhook in webhooks)
    yield _gauges("webhooks", "Webhooks.", "status", statuses)
    waiting = {"webhook": sum(webhook.pending for webhook in webhooks)}
    if settings.mqtt_url and (publisher := session.get(Publisher, settings.mqtt_prefix)):
        waiting["mqtt"] = count_after(session, publisher.last_event_id, sa.true())
    yield _gauges("undelivered_events", "Events that wait for a receiver or the broker.", "channel", waiting)


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"{PREFIX}_{name}", meaning, float(value or 0))


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"{PREFIX}_{name}", meaning, labels=[label])
    for text, value in values.items():
        family.add_metric([text], value)
    return family
