from datetime import datetime

from pydantic import Field

from app.people.schemas import SightingOut
from app.reviews.tables import Verdict
from app.schemas import Id, Input, Output


class ReviewIn(Input):
    track_id: Id = Field(description="A stored track, or an identification's probe.")
    other_track_id: Id
    verdict: Verdict = Field(
        description="`confirm` says they are one person, and `reject` that they are two."
    )


class ReviewOut(Output):
    id: str
    scene: str = Field(examples=["yard"])
    track_id: str | None = Field(description="Follows a new analysis. Null while that has no such track.")
    other_track_id: str | None
    clip_id: str
    other_clip_id: str
    verdict: Verdict
    reviewer: str = Field(description="The name of the key that gave the verdict.", examples=["night-shift"])
    created_at: datetime


class DoubtOut(Output):
    """Two tracks that may be one person. Their `person_id`s show what was assumed meanwhile.

    A probe video's track comes first, at the scene time that the match gives it.
    """

    probability: float = Field(examples=[0.55])
    tracks: list[SightingOut] = Field(min_length=2, max_length=2)
