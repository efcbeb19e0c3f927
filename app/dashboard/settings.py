import re

from pydantic import Field, field_validator

from app.settings import CommaList, Section

_ORIGIN = re.compile(r"https?://(\*\.)?[a-z0-9.-]+(:\d+)?", re.IGNORECASE | re.ASCII)


class DashboardSettings(Section):
    embed_origins: CommaList = Field(default=[])  # may show `/embed` in a frame

    @field_validator("embed_origins")
    @classmethod
    def _are_origins(cls, origins: list[str]) -> list[str]:
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise ValueError(f"{origin!r} is not an origin such as https://home.example:8123")
        return origins
