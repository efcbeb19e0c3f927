"""One attempt to hand one event to a receiver."""

import asyncio
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

import httpx
import standardwebhooks

from app.events.schemas import CloudEvent
from app.webhooks.hosts import refusal
from app.webhooks.tables import Webhook

PATIENCE_S = 15


def send(
    webhook: Webhook, event: CloudEvent, hosts: Sequence[str], patience_s: float = PATIENCE_S
) -> str | None:
    """Post an event, and give the reason if it was not accepted."""
    if reason := refusal(webhook.url, hosts):  # the list may have shrunk since the webhook was made
        return reason
    message_id, now, body = f"{webhook.id}_{event.id}", datetime.now(UTC), event.model_dump_json().encode()
    headers = {
        "content-type": "application/cloudevents+json; charset=utf-8",
        "user-agent": "crossview",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(message_id, now, body),
    }
    try:
        reply = asyncio.run(_post(webhook.url, headers, body, patience_s))
    except TimeoutError:
        return f"The receiver did not answer in {patience_s:g} s."
    except (httpx.HTTPError, OSError) as error:  # its text may quote a reply of any length
        return f"The connection failed: {str(error)[:200].rstrip('.') or type(error).__name__}."
    if reply.is_redirect:
        return f"The receiver answered {reply.status_code}, and redirects are not followed."
    return None if reply.is_success else f"The receiver answered {reply.status_code}."


async def _post(url: str, headers: dict[str, str], body: bytes, patience_s: float) -> httpx.Response:
    # Asynchronous for the one deadline: httpx's own timeouts begin again with every byte that trickles in.
    # A bare transport follows no redirect and takes no proxy from the environment.
    async with asyncio.timeout(patience_s), httpx.AsyncHTTPTransport(verify=_trust()) as transport:
        reply = await transport.handle_async_request(
            httpx.Request("POST", url, headers=headers, content=body)
        )
        await reply.aclose()  # unread, since it could be of any size
        return reply


@cache
def _trust() -> ssl.SSLContext:
    """The system's certificates, or SSL_CERT_FILE's: receivers on a LAN often have a private authority."""
    return ssl.create_default_context()
