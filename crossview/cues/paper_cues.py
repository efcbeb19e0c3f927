"""Motion and appearance for method `paper`."""

from typing import TYPE_CHECKING

from crossview.arrays import Floats, Pixels
from crossview.cues.colour_texture import COLOUR_TEXTURE_SIZE, colour_texture
from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH
from crossview.cues.shipped import load_shipped, trained
from crossview.cues.windows import empty_window, in_windows, steps_s
from crossview.models import Runtime

if TYPE_CHECKING:
    from torch import nn


class PaperCues:
    def __init__(self, runtime: Runtime) -> None:
        example = empty_window((FLOW_HEIGHT, FLOW_WIDTH, 2), (COLOUR_TEXTURE_SIZE,), ())
        self._network = load_shipped(runtime, "paper-cues", _module, example, gpu_batch=16)

    def describe(self, images: Pixels, times_s: Floats, flow: Floats) -> tuple[Floats, Floats]:
        """Unit rows of motion [T, M] and appearance [T, A] for one person's crops."""
        [(motion, appearance)] = in_windows(self._network, [(flow, colour_texture(images), steps_s(times_s))])
        return motion, appearance


def _module() -> "nn.Module":
    from crossview.cues.paper_module import PaperNetworks

    return trained(PaperNetworks(), "paper-cues")
