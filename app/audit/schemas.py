from datetime import datetime
from typing import Any

from pydantic import Field

from app.schemas import Output


class AuditOut(Output):
    id: str = Field(coerce_numbers_to_str=True)
    time: datetime
    key_id: str | None = Field(description="Null for the command line and for the service itself.")
    key_name: str | None
    action: str = Field(examples=["identification.answered"])
    scene: str | None
    subject: str | None = Field(description="The id of what was acted on.")
    request_id: str | None
    detail: dict[str, Any] = Field(examples=[{"purpose": "lost child", "outcomes": ["match"]}])
