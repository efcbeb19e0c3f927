"""Cross-view person identification as a library.

The names here load their modules on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossview.analysis import Analyser
    from crossview.errors import DeviceError, ModelError, VideoError
    from crossview.matching import Placed, Signature, rank
    from crossview.models import Runtime
    from crossview.track import Track

__all__ = [
    "Analyser",
    "DeviceError",
    "ModelError",
    "Placed",
    "Runtime",
    "Signature",
    "Track",
    "VideoError",
    "rank",
]

_HOMES = {
    "Analyser": "analysis",
    "DeviceError": "errors",
    "ModelError": "errors",
    "Placed": "matching",
    "Runtime": "models",
    "Signature": "matching",
    "Track": "track",
    "VideoError": "errors",
    "rank": "matching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
