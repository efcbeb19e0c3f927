import base64
import secrets

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.events.reading import Wanted, count_after, starting_point, wanted_by
from app.keys.access import check_scene
from app.keys.tables import Key
from app.problems import Problem
from app.webhooks.hosts import parse_url
from app.webhooks.schemas import WebhookOut, WebhookRequest
from app.webhooks.tables import Webhook


def create_webhook(session: Session, key: Key, request: WebhookRequest) -> Webhook:
    for scene in request.scenes:
        check_scene(key, scene)
    first_id = None if request.last_event_id is None else int(request.last_event_id)
    webhook = Webhook(
        key_id=key.id,
        url=request.url,
        secret=f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}",
        scenes=sorted(set(request.scenes)),
        types=sorted(set(request.types)),
        last_event_id=starting_point(session, first_id),
    )
    session.add(webhook)
    session.flush()
    host = parse_url(webhook.url).netloc.decode()  # the rest of an address is often a secret
    record(session, key, "webhook.created", None, webhook.id, host=host, scenes=webhook.scenes)
    return webhook


def managed_by(key: Key) -> sa.Select[Webhook]:
    """An admin key that is limited to some scenes manages only the webhooks that it made."""
    return sa.select(Webhook).where(Webhook.key_id == key.id) if key.scenes else sa.select(Webhook)


def get_webhook(session: Session, key: Key, webhook_id: str) -> Webhook:
    if (webhook := session.scalar(managed_by(key).where(Webhook.id == webhook_id))) is None:
        raise Problem(404, "There is no such webhook.")
    return webhook


def events_for(webhook: Webhook) -> Wanted:
    return wanted_by(webhook.key, webhook.scenes, webhook.types) if webhook.key.active else sa.false()


def describe_webhook(session: Session, webhook: Webhook) -> WebhookOut:
    status = "stopped" if not webhook.key.active else "retrying" if webhook.failures else "active"
    derived = {"status": status, "pending": count_after(session, webhook.last_event_id, events_for(webhook))}
    stored = {name: getattr(webhook, name) for name in WebhookOut.model_fields.keys() - derived}
    return WebhookOut.model_validate(stored | derived)
