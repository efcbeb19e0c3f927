from datetime import datetime

from pydantic import Field

from app.schemas import Input, Moment, Name, Output, SceneName
from app.tables import Framing, StartSource, Status
from app.tracks.schemas import TrackSummary
from crossview.methods import DEFAULT_METHOD, VERSIONS

FRAMING = "`wide` finds everyone. `person` is for video that is already cropped to one person."


class ClipForm(Input):
    scene: SceneName = Field(description="Made on first use.", examples=["yard"])
    camera: Name = Field(examples=["north"])
    start: Moment | None = Field(
        None,
        description="The time of the first video frame, with a zone. By default, from the file's tags.",
        examples=["2026-05-01T12:00:00Z"],
    )
    framing: Framing = Field("wide", description=FRAMING)


class ClipChange(Input):
    """Fields that are left out stay as they are."""

    start: Moment | None = Field(None, examples=["2026-05-01T12:00:01.5Z"])
    hold: bool | None = Field(None, description="A clip on hold neither expires nor can be deleted.")


class ClipOut(Output):
    id: str
    scene: str = Field(examples=["yard"])
    camera: str | None = Field(description="Null for a probe video.", examples=["north"])
    status: Status
    progress: float = Field(description="The share that is analysed, in 0..1.")
    error: str | None
    tracks: list[TrackSummary]
    start: datetime = Field(description="The first video frame, by the camera's clock.")
    start_source: StartSource = Field(
        description="Where `start` came from: the caller, a tag of the file, the end of the camera's "
        "previous clip, or the assumption that the scene's cameras started together."
    )
    starts_at: datetime = Field(description="The first video frame, in scene time.")
    duration_s: float
    width: int
    height: int
    fps: float
    has_audio: bool
    real_time: bool = Field(
        description="False if the file says that it is slow motion or a time-lapse. Its motion then matches "
        "no other camera's."
    )
    framing: Framing
    filename: str
    size_bytes: int
    sha256: str
    version: str = Field(
        description="The method and weights that analyse it.", examples=[VERSIONS[DEFAULT_METHOD]]
    )
    hold: bool
    created_at: datetime
    expires_at: datetime | None
