"""Replies that hold long arrays."""

import numpy as np
import orjson
from fastapi import Response
from numpy.typing import NDArray
from pydantic import BaseModel


def with_arrays(reply: BaseModel, **arrays: NDArray[np.generic]) -> Response:
    """A reply's JSON with some fields from arrays. As lists they would take ten times the time and memory."""
    fields = reply.model_dump(mode="json") | {
        name: np.ascontiguousarray(each) for name, each in arrays.items()
    }
    return Response(orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")
