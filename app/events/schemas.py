from datetime import datetime
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import Field

from app.events.log import EventType
from app.events.tables import Event
from app.schemas import Output, utc


class CloudEvent(Output):
    """An event in the JSON format of CloudEvents 1.0, the same on the stream, in webhooks and on MQTT."""

    specversion: Literal["1.0"] = "1.0"
    id: str = Field(description="A number that rises from each event to the next.", examples=["42"])
    source: str = Field(description="The address of the scene.", examples=["/scenes/yard"])
    type: EventType
    subject: str = Field(description="The id of the scene, clip, identification, person or review.")
    time: datetime
    scene: str = Field(examples=["yard"])
    datacontenttype: Literal["application/json"] = "application/json"
    data: dict[str, Any]

    @classmethod
    def of(cls, event: Event) -> Self:
        where = {"scene": event.scene.name, "source": f"/scenes/{quote(event.scene.name, safe='')}"}
        what = {"type": event.type, "subject": event.subject, "data": event.data}
        return cls.model_validate({"id": str(event.id), "time": utc(event.time)} | where | what)
