"""Both networks that look at one crop, as one, so that their maps need not leave the device."""

from torch import Tensor, nn

from crossview.cues.frame_module import FrameEncoder
from crossview.cues.joints_module import JointFinder
from crossview.models.rounding_module import Convolution, Rounding

_RANGE = 16  # batch norm keeps every layer's values under about this, so no pictures are needed to find it


class CropNetworks(nn.Module):
    def __init__(self, frame: FrameEncoder, finder: JointFinder) -> None:
        super().__init__()
        self.frame, self.finder = frame, finder

    def quantise(self) -> None:
        """Mark the convolutions for OpenVINO to run in 8 bits."""
        exact = self.frame.stem[0], self.frame.quarter[0]  # these read light and flow, which need finer steps
        for block in [each for each in self.modules() if isinstance(each, nn.Sequential)]:
            if isinstance(convolution := block[0], Convolution) and block not in exact:
                convolution.round_weights()
                block.insert(0, Rounding(_RANGE / 255))

    def forward(self, images: Tensor, flow: Tensor) -> tuple[Tensor, ...]:
        """`FrameEncoder`'s features and looks, then the cells, offsets and errors of `FoundJoints`."""
        maps = self.frame(images, flow)
        return *self.frame.measure(maps), *self.finder(maps)[:3]
