from datetime import datetime

from pydantic import Field

from app.keys.tables import Scope
from app.schemas import Input, Moment, Name, Output, SceneName


class KeyRequest(Input):
    name: Name = Field(examples=["front-desk"])
    scopes: list[Scope] = Field(min_length=1, examples=[["read", "identify"]])
    scenes: list[SceneName] = Field([], max_length=1000, description="Empty means every scene.")
    expires_at: Moment | None = None


class KeyOut(Output):
    id: str
    name: str
    scopes: list[Scope]
    scenes: list[str] = Field(description="Empty means every scene.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewKey(KeyOut):
    key: str = Field(description="Shown only here. The service keeps its hash.")
