"""The types of the MQTT settings."""

from typing import Annotated

from pydantic import AfterValidator, AnyUrl, Field, UrlConstraints, ValidationInfo


def _given_with_url(key: str, info: ValidationInfo) -> str:
    if info.data.get("mqtt_url") and not key:
        raise ValueError("must be a key with the scope read, whose scenes are then published")
    return key


BrokerUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["mqtt", "mqtts"], host_required=True)]
BrokerKey = Annotated[str, AfterValidator(_given_with_url)]
TopicPrefix = Annotated[str, Field(max_length=100, pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$")]
