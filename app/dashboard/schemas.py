from datetime import datetime

from pydantic import Field

from app.schemas import Output
from app.tables import Status
from app.tracks.schemas import TrackSummary


class Stretch(Output):
    starts_at: datetime
    ends_at: datetime


class Footage(Output):
    """When each camera was filming, in scene time."""

    cameras: dict[str, list[Stretch]] = Field(
        description="In order of time. A gap shorter than a thousandth of the whole scene is bridged."
    )


class ClipInWindow(Stretch):
    id: str
    camera: str = Field(examples=["north"])
    status: Status
    progress: float
    error: str | None
    duration_s: float = Field(description="By the camera's clock, so with drift it is not end less start.")
    width: int
    height: int


class TrackInWindow(TrackSummary):
    person_number: int | None


class Window(Output):
    """What a player needs of one span of scene time."""

    clips: list[ClipInWindow]
    tracks: list[TrackInWindow]
    next_at: datetime | None = Field(description="The start of the first clip after the span.")
