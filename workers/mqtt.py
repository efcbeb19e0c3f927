"""Publishing the event log over MQTT. One worker does it, and another goes on if that one falls silent."""

import logging

from pydantic import AnyUrl
from sqlalchemy.orm import Session

from app.events.reading import newest_id, read_after, wanted_by
from app.health.service import live_workers
from app.keys.access import has_scope
from app.keys.service import key_of_secret
from app.keys.tables import Key
from app.mqtt.connection import Connection, RefusedError, connect
from app.mqtt.tables import Publisher
from app.mqtt.topics import availability, discovery, event_message
from workers.worker import Worker

_BATCH = 50
_POLL_S = 0.2
log = logging.getLogger(__name__)


def publish(worker: Worker) -> None:
    """Publish for as long as the broker, the key and this worker's turn last."""
    if worker.settings.mqtt_url and _take_turn(worker):
        try:
            _serve(worker, worker.settings.mqtt_url)
        except OSError as error:
            log.warning("cannot publish over MQTT: %s", error)
        with worker.db.write() as session:  # another worker may fare better
            if publisher := _own(session, worker):
                publisher.worker_id = ""


def _take_turn(worker: Worker) -> bool:
    prefix = worker.settings.mqtt_prefix
    with worker.db.write() as session:
        alive = {heartbeat.worker_id for heartbeat in live_workers(session)}
        if (publisher := session.get(Publisher, prefix)) is None:
            session.add(publisher := Publisher(prefix=prefix, worker_id="", last_event_id=newest_id(session)))
        if publisher.worker_id not in alive and worker.id in alive:
            publisher.worker_id = worker.id
        return publisher.worker_id == worker.id


def _serve(worker: Worker, url: AnyUrl) -> None:
    prefix = worker.settings.mqtt_prefix
    with worker.db.read() as session:
        _key(session, worker)
    # Every worker has the same client id, so the broker settles the last one's will before this one speaks.
    with connect(url, f"{prefix}/events", will=availability(prefix, online=False)) as broker:
        try:
            broker.publish(discovery(prefix, worker.settings.mqtt_discovery_prefix))
        except RefusedError as error:
            log.warning("Home Assistant will not discover this service: %s", error)
        broker.publish(availability(prefix, online=True))
        log.info("publishing over MQTT", extra={"host": url.host, "prefix": prefix})
        while not worker.stopping.is_set() and _publish_batch(worker, broker):
            pass


def _publish_batch(worker: Worker, broker: Connection) -> bool:
    """Publish what is new, or wait a moment. False if another worker has taken over."""
    with worker.db.read() as session:
        if (publisher := _own(session, worker)) is None:
            return False
        batch = read_after(session, publisher.last_event_id, wanted_by(_key(session, worker)), _BATCH)
    done_id = publisher.last_event_id
    if batch.last_id == done_id:
        broker.idle(_POLL_S)
        return True
    try:
        for event in batch.events:
            broker.publish(event_message(publisher.prefix, event))
            done_id = int(event.id)
        done_id = batch.last_id
    finally:
        with worker.db.write() as session:
            if current := _own(session, worker):
                current.last_event_id = done_id
    return True


def _own(session: Session, worker: Worker) -> Publisher | None:
    publisher = session.get(Publisher, worker.settings.mqtt_prefix)
    return publisher if publisher and publisher.worker_id == worker.id else None


def _key(session: Session, worker: Worker) -> Key:
    key = key_of_secret(session, worker.settings.mqtt_key)
    if not (key and key.active and has_scope(key, "read")):
        raise PermissionError("CROSSVIEW_MQTT_KEY is not a valid key with the scope read")
    return key
