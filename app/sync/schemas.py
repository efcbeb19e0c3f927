from pydantic import Field

from app.scenes.schemas import CameraOut
from app.schemas import Input, Name, Output
from app.tables import Status
from crossview.matching.clocks import Source


class SyncOptions(Input):
    range_s: float = Field(
        10, ge=0.5, le=7500, description="How far each clock may be from where it now stands, either way."
    )
    reference: Name | None = Field(None, description="The camera whose clock is to stay as it is.")


class CameraSyncOut(CameraOut):
    confidence: float | None = Field(
        None, description="That this sync's best offset is right to 0.15 s. It is applied from 0.95 up."
    )
    sources: list[Source] = Field([], description="What spoke for that offset.")


class SyncOut(Output):
    status: Status
    error: str | None
    range_s: float
    reference: str | None = Field(description="The camera that the others were placed against, if any were.")
    cameras: list[CameraSyncOut]
