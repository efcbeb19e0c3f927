from base64 import b64decode
from datetime import datetime

from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from app.clips.schemas import ClipForm
from app.problems import Problem
from app.schemas import Output


class UploadOut(Output):
    id: str
    scene: str = Field(examples=["yard"])
    length: int = Field(description="The file's size in bytes.")
    offset: int = Field(description="How many of them are stored.")
    clip_id: str | None = Field(description="Set once the upload is complete.")
    expires_at: datetime


def read_metadata(header: str) -> tuple[ClipForm, str]:
    """The clip's fields and the file's name. Other keys are ignored, since tus clients add their own."""
    pairs = (pair.strip().partition(" ") for pair in header.split(","))
    try:
        values = {name: b64decode(value, validate=True).decode() for name, _, value in pairs if value}
    except ValueError:
        raise Problem(400, "Upload-Metadata must be pairs of a name and UTF-8 text in Base64.") from None
    try:
        form = ClipForm.model_validate({name: values[name] for name in values.keys() & ClipForm.model_fields})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    return form, "".join(filter(str.isprintable, values.get("filename", "")))
