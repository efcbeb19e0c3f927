from fastapi import APIRouter, Response

from app.audit.service import record
from app.events.reading import starting_point
from app.events.schemas import CloudEvent
from app.keys.access import Admin
from app.paging import Page, Paging
from app.problems import Problem
from app.service import ServiceDep
from app.webhooks import service as webhooks
from app.webhooks.hosts import refusal
from app.webhooks.schemas import NewWebhook, WebhookChange, WebhookOut, WebhookRequest
from app.webhooks.tables import Webhook

router = APIRouter(tags=["webhooks"])
_receiver = APIRouter()


@_receiver.post("{$request.body#/url}", status_code=204)
def receive_event(event: CloudEvent) -> None:
    """What the receiver gets, signed as in Standard Webhooks. Anything but a 2xx is tried again."""


@router.post("/webhooks", status_code=201, callbacks=_receiver.routes)
def add_webhook(body: WebhookRequest, key: Admin, service: ServiceDep, response: Response) -> NewWebhook:
    """Have the events of this key's scenes posted to an address, in order, until each is accepted."""
    if reason := refusal(body.url, service.settings.webhook_hosts):
        raise Problem(422, f"url: {reason}")
    with service.db.write() as session:
        webhook = webhooks.create_webhook(session, key, body)
        response.headers["Location"] = f"/webhooks/{webhook.id}"
        return NewWebhook(secret=webhook.secret, **dict(webhooks.describe_webhook(session, webhook)))


@router.get("/webhooks")
def list_webhooks(key: Admin, service: ServiceDep, paging: Paging) -> Page[WebhookOut]:
    with service.db.read() as session:
        rows, next_page = paging.fetch(session, webhooks.managed_by(key), Webhook.id)
        return Page(items=[webhooks.describe_webhook(session, row) for row in rows], next=next_page)


@router.get("/webhooks/{webhook_id}")
def get_webhook(webhook_id: str, key: Admin, service: ServiceDep) -> WebhookOut:
    with service.db.read() as session:
        return webhooks.describe_webhook(session, webhooks.get_webhook(session, key, webhook_id))


@router.patch("/webhooks/{webhook_id}")
def change_webhook(webhook_id: str, change: WebhookChange, key: Admin, service: ServiceDep) -> WebhookOut:
    """Try again at once, from another event if one is given."""
    with service.db.write() as session:
        webhook = webhooks.get_webhook(session, key, webhook_id)
        if change.last_event_id is not None:
            webhook.last_event_id = starting_point(session, int(change.last_event_id))
        webhook.run += 1
        webhook.due_at, webhook.failures, webhook.error = 0, 0, None
        record(session, key, "webhook.changed", None, webhook.id, **change.model_dump(exclude_none=True))
        return webhooks.describe_webhook(session, webhook)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(webhook_id: str, key: Admin, service: ServiceDep) -> None:
    with service.db.write() as session:
        session.delete(webhooks.get_webhook(session, key, webhook_id))
        record(session, key, "webhook.deleted", None, webhook_id)
