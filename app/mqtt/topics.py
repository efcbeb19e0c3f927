"""What is published where. Only the two messages that name no scene are retained."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from typing import get_args

from app.events.log import EventType
from app.events.schemas import CloudEvent

# Home Assistant needs the key `event_type`, which CloudEvents forbids as an attribute's name.
_TO_HOME_ASSISTANT = (
    "{{ dict(value_json.data, event_type=value_json.type, scene=value_json.scene) | to_json }}"
)


@dataclass(frozen=True)
class Message:
    topic: str
    payload: str
    retain: bool = False


def event_message(prefix: str, event: CloudEvent) -> Message:
    """`source` is percent-encoded, so a scene's name holds no wildcard and nothing that brokers refuse."""
    return Message(f"{prefix}{event.source}/{event.type}", event.model_dump_json())


def availability(prefix: str, *, online: bool) -> Message:
    return Message(f"{prefix}/available", "online" if online else "offline", retain=True)


def discovery(prefix: str, discovery_prefix: str) -> Message:
    """Declares a device with one event entity to Home Assistant."""
    node, software = prefix.replace("/", "_"), version("crossview")
    entity = {
        "name": None,  # the entity takes the device's name
        "unique_id": f"{node}_events",
        "state_topic": f"{prefix}/scenes/+/+",
        "event_types": get_args(EventType),
        "value_template": _TO_HOME_ASSISTANT,
        "availability_topic": availability(prefix, online=True).topic,
        "qos": 1,
        "device": {"identifiers": [node], "name": prefix, "model": "crossview", "sw_version": software},
        "origin": {"name": "crossview", "sw_version": software},
    }
    return Message(f"{discovery_prefix}/event/{node}/events/config", json.dumps(entity), retain=True)
