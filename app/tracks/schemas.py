from pydantic import Field

from app.schemas import Output
from crossview.methods import DEFAULT_METHOD, VERSIONS


class TrackSummary(Output):
    id: str
    clip_id: str
    person_id: str | None
    start_s: float = Field(description="From the clip's first video frame, like all of a track's times.")
    end_s: float


class TrackOut(TrackSummary):
    """One person in one clip, as parallel arrays over T moments and J joints."""

    scene: str
    camera: str | None = Field(description="Null for a track of a probe video.")
    version: str = Field(examples=[VERSIONS[DEFAULT_METHOD]])
    times_s: list[float] = Field(default=[], description="[T]. A gap means out of view.")
    boxes: list[list[float]] = Field(
        default=[], description="[T][4] left, top, width, height in upright, square pixels."
    )
    joint_names: list[str] = Field(examples=[["pelvis", "neck", "head"]])
    keypoints: list[list[list[float]]] = Field(default=[], description="[T][J][2] in the same pixels.")
    pose: list[list[list[float]]] = Field(
        default=[],
        description="[T][J][3] in metres from the pelvis. Y is up, the body faces +Z and its left is +X.",
    )
    confidence: list[list[float]] = Field(
        default=[], description="[T][J] in 0..1, where 0 is a missing joint."
    )
    heading: list[float] = Field(
        default=[], description="[T] radians turned to the body's left from facing the camera."
    )
