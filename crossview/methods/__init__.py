"""Methods: the ways to turn one person's crops into a track."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from crossview.models import Runtime
    from crossview.track import Track
    from crossview.tracking.crops import Crops

MethodName = Literal["paper", "learned"]
DEFAULT_METHOD: MethodName = "learned"
VERSIONS: Mapping[MethodName, str] = {"paper": "paper-1", "learned": "learned-1"}
"""Raise a method's version whenever its features change: stored clips are then analysed again."""


class Method(Protocol):
    """A method with its networks loaded."""

    version: str

    def describe(self, people: Sequence["Crops"]) -> list["Track"]:
        """One track for each person, at the moments of their crops."""
        ...


def load_method(name: MethodName, runtime: "Runtime") -> Method:
    """Load a method's networks. The imports wait until here because the API names methods but runs none."""
    if name == "paper":
        from crossview.methods.paper import Paper

        return Paper(runtime)
    from crossview.methods.learned import Learned

    return Learned(runtime)
