from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from app.events.log import EventType
from app.schemas import Input, Output, SceneName, Text
from app.webhooks.hosts import parse_url

EventId = Annotated[str, Field(pattern=r"^[0-9]{1,18}$")]
WebhookStatus = Literal["active", "retrying", "stopped"]


class WebhookRequest(Input):
    url: Annotated[Text, AfterValidator(lambda url: str(parse_url(url)))] = Field(
        description="Its host must be in `CROSSVIEW_WEBHOOK_HOSTS`.", examples=["http://wall.lan:9000/hook"]
    )
    scenes: list[SceneName] = Field([], max_length=1000, description="Empty means all that the key may see.")
    types: list[EventType] = Field([], max_length=100, description="Empty means every type.")
    last_event_id: EventId | None = Field(
        None, description="Begin after this event; `0` replays all. By default, with the next."
    )


class WebhookChange(Input):
    last_event_id: EventId | None = Field(
        None, description="Go on after this event: a lower id replays, and a higher one skips."
    )


class WebhookOut(Output):
    id: str
    key_id: str = Field(description="The key that made it. It sees what that key may, and ends with it.")
    url: str = Field(examples=["http://wall.lan:9000/hook"])
    scenes: list[str]
    types: list[EventType]
    status: WebhookStatus = Field(description="`stopped` once its key is revoked or has expired.")
    last_event_id: str = Field(
        coerce_numbers_to_str=True, description="Every event up to this one is dealt with.", examples=["42"]
    )
    pending: int = Field(description="How many events are still to be delivered.")
    failures: int = Field(description="Failed attempts since the last success.")
    error: str | None = Field(examples=["Event 43: The receiver answered 503."])
    created_at: datetime


class NewWebhook(WebhookOut):
    secret: str = Field(description="For a Standard Webhooks library to verify with. Shown only here.")
