from datetime import datetime

from pydantic import Field

from app.schemas import Input, Output
from app.tables import Status
from crossview.methods import MethodName

_CENTURY_S = 100 * 366 * 86400


class SceneChange(Input):
    """Fields that are left out stay as they are."""

    method: MethodName | None = Field(None, description="A new method analyses the scene's clips again.")
    retention_s: float | None = Field(
        None,
        gt=0,
        le=_CENTURY_S,
        description="How long each clip is kept, from its arrival. Null keeps it until it is deleted.",
        examples=[604800],
    )


class ClockChange(Input):
    """Fields that are left out stay as they are."""

    offset_s: float | None = Field(None, ge=-_CENTURY_S, le=_CENTURY_S, examples=[-1.24])
    drift_ppm: float | None = Field(None, ge=-10_000, le=10_000, examples=[12.5])


class CameraOut(Output):
    name: str = Field(examples=["north"])
    offset_s: float = Field(
        description="Added to the camera's stated time, gives scene time at its first clip."
    )
    drift_ppm: float = Field(description="How many microseconds the offset grows in each later second.")
    synced: bool = Field(description="Whether a sync placed it with confidence, or it was set by hand.")


class SceneOut(Output):
    name: str = Field(examples=["yard"])
    status: Status = Field(description="`processing` while any clip is queued or being analysed.")
    method: MethodName
    retention_s: float | None
    eta_s: float | None = Field(description="Estimated time until `ready`. Null until a speed is known.")
    clips: dict[Status, int] = Field(examples=[{"queued": 0, "processing": 1, "ready": 3, "failed": 0}])
    cameras: list[CameraOut]
    created_at: datetime
