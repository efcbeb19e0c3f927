"""Types that many requests and replies share."""

import unicodedata
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field


def _plain(text: str) -> str:
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        raise ValueError("must not hold control characters")
    return text


def _addressable(name: str) -> str:
    if not name.strip() or {".", ".."} & set(name.split("/")):
        raise ValueError("must not be blank, or a path with '.' or '..' in it")
    return name


def _one_segment(name: str) -> str:
    if "/" in name:
        raise ValueError("must not hold '/'")
    return name


def _plausible(moment: datetime) -> datetime:
    if not 1969 <= moment.year <= 2200:
        raise ValueError("must lie between the years 1969 and 2200")
    return moment


Text = Annotated[str, Field(max_length=500), AfterValidator(_plain)]
Id = Annotated[str, Field(max_length=100), AfterValidator(_plain)]
Name = Annotated[
    str, Field(min_length=1, max_length=100), AfterValidator(_plain), AfterValidator(_addressable)
]
SceneName = Annotated[Name, AfterValidator(_one_segment)]
Moment = Annotated[AwareDatetime, AfterValidator(_plausible)]
"""An RFC 3339 time from a client. It must have a zone."""


class Input(BaseModel):
    """A request's body. A misspelt field is an error, and not a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Output(BaseModel):
    """A reply, which can be read off a row."""

    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


def utc(unix_time: float) -> datetime:
    return datetime.fromtimestamp(unix_time, UTC)
