from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

from app.clips.schemas import FRAMING
from app.schemas import Id, Input, Moment, Name, Output, SceneName, Text
from app.tables import Framing, Status
from crossview.matching import CUES, Align, Cue, Decision, Outcome
from crossview.methods import DEFAULT_METHOD, VERSIONS

Coverage = Literal["searched", "pending", "failed", "no_footage"]
_NUMBERS = TypeAdapter(list[FiniteFloat])


def numbers(text: str) -> list[float]:
    return _NUMBERS.validate_python(text.strip("[] ").split(","))


def _holding(count: int) -> AfterValidator:
    def check(text: str) -> str:
        try:
            if len(numbers(text)) == count:
                return text
        except ValidationError:
            pass
        raise ValueError(f"must be {count} numbers with commas between them")

    return AfterValidator(check)


class IdentifyForm(Input):
    """The probe is one of `track_id`, `person_id` and `file`."""

    track_id: Id | None = None
    person_id: Id | None = None
    scene: SceneName | None = Field(None, description="Required with `file`.", examples=["yard"])
    camera: Name | None = Field(None, description="With `file`: this camera's tracks are not candidates.")
    start: Moment | None = Field(None, description="With `file`: the time of its first frame, with a zone.")
    framing: Framing = Field("wide", description=FRAMING)
    at_s: float | None = Field(None, ge=0, description="With `point` or `box`: when, in the probe video.")
    point: Annotated[Text, _holding(2)] | None = Field(
        None, description="Identify only the person at `x,y`, in pixels.", examples=["412,300"]
    )
    box: Annotated[Text, _holding(4)] | None = Field(
        None, description="Identify only the person in `left,top,width,height`.", examples=["380,210,70,190"]
    )
    top_k: int = Field(10, ge=1, le=100)
    align: Align | None = Field(
        None, description="By default `clock` for a stored track or with `start`, and otherwise `search`."
    )
    cues: list[Cue] = Field(list(CUES), min_length=1, max_length=10)
    wait_s: float = Field(30, ge=0, le=3600, description="The reply is 202 if the answer takes longer.")
    purpose: Text | None = Field(None, description="Why you ask. It goes in the audit log.")

    @model_validator(mode="after")
    def _chooses_once(self) -> Self:
        if (self.point is not None) + (self.box is not None) != (self.at_s is not None):
            raise ValueError("To choose a person, give at_s with one of point and box")
        return self


class MatchOut(Output):
    track_id: str
    clip_id: str
    camera: str = Field(examples=["south"])
    person_id: str | None = None
    start_s: float = Field(description="When the track begins, in its own clip.")
    end_s: float
    decision: Decision = Field(description="`match` means the same person at the same instant.")
    probability: float = Field(examples=[0.99])
    distance: float = Field(description="The fused distance, by which candidates are ranked.")
    distances: dict[Cue, float | None] = Field(
        description="Null for a cue that was not measured.",
        examples=[{"motion": 0.12, "appearance": 0.3, "pose": 0.014}],
    )
    support: dict[Cue, float] = Field(description="Each cue's log-likelihood ratio; above 0 speaks for.")
    offset_s: float = Field(
        description="Under `clock`, the correction to the probe's time. Otherwise as `shift_s`."
    )
    shift_s: float = Field(description="Add it to a time in the probe's clip for the same instant in this.")
    probe_starts_at: datetime = Field(description="The scene time of the probe's first frame, by this match.")
    overlap_s: float = Field(description="How long both are in view.")


class ProbeOut(Output):
    """One person of the probe, and their candidates from nearest to farthest."""

    track_id: str
    clip_id: str
    start_s: float
    end_s: float
    outcome: Outcome
    reason: str | None = Field(description="Why there was too little evidence.")
    matches: list[MatchOut] = Field(default=[])


class Answer(Output):
    version: str | None = Field(default=None, examples=[VERSIONS[DEFAULT_METHOD]])
    coverage: dict[str, Coverage] = Field(default={}, examples=[{"south": "searched", "gate": "pending"}])
    notes: list[str] = Field(default=[], description="What to know before trusting an empty answer.")
    probes: list[ProbeOut] = Field(default=[], description="One for each person in the probe.")


class IdentificationOut(Answer):
    id: str
    scene: str
    status: Status
    error: str | None
    clip_id: str = Field(description="The probe video, or the clip of the probe's track.")
    camera: str | None
    track_id: str | None
    person_id: str | None
    align: Align
    cues: list[Cue]
    top_k: int
    purpose: str | None
    created_at: datetime
