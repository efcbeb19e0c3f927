from datetime import datetime
from typing import Literal

from pydantic import Field

from app.paging import Page
from app.schemas import Output
from app.tables import Status

Side = Literal["front", "side", "back"]


class PersonOut(Output):
    """Tracks of one scene that are judged to be the same individual."""

    id: str
    number: int = Field(description="From 1 within the scene: the person's id in MOTChallenge files.")
    scene: str = Field(examples=["yard"])
    track_ids: list[str] = Field(description="In order of time.")
    cameras: list[str] = Field(examples=[["north", "south"]])
    starts_at: datetime = Field(description="When they are first seen, in scene time.")
    ends_at: datetime


class PeopleOut(Page[PersonOut]):
    status: Status = Field(description="`ready` once every ready clip in the span is counted.")
    error: str | None


class SightingOut(Output):
    """Where and when a track is."""

    track_id: str
    clip_id: str
    camera: str | None = Field(description="Null for a track of a probe video.", examples=["north"])
    person_id: str | None
    start_s: float = Field(description="From the clip's first video frame.")
    end_s: float
    starts_at: datetime = Field(description="The same instant in scene time.")
    ends_at: datetime


class AppearanceOut(SightingOut):
    camera: str = Field(examples=["north"])
    probability: float | None = Field(
        description="Of the link that joined the track to the person. Null if there is none yet.",
        examples=[0.99],
    )
    side: Side = Field(description="The side of the body that the camera saw most.")


class PoseOut(Output):
    """A person's pose from all their views, as parallel arrays over T moments. Empty until `ready`."""

    status: Status
    error: str | None = None
    starts_at: datetime = Field(description="The scene time at which the person's first clip starts.")
    times_s: list[float] = Field(
        default=[], description="[T] from `starts_at`. Times with no view are left out."
    )
    joint_names: list[str] = Field(examples=[["pelvis", "neck", "head"]])
    pose: list[list[list[float]]] = Field(
        default=[], description="[T][J][3] in metres from the pelvis, with Y up. It turns as the person does."
    )
    confidence: list[list[float]] = Field(
        default=[], description="[T][J] in 0..1, where 0 is a missing joint."
    )
    views: list[int] = Field(default=[], description="[T] how many cameras were used.")
