"""Both networks that look at one crop, as one, so that their maps need not leave the device."""

from torch import Tensor, nn

from crossview.cues.frame_module import FrameEncoder
from crossview.cues.joints_module import JointFinder


class CropNetworks(nn.Module):
    def __init__(self, frame: FrameEncoder, finder: JointFinder) -> None:
        super().__init__()
        self.frame, self.finder = frame, finder

    def forward(self, images: Tensor, flow: Tensor) -> tuple[Tensor, ...]:
        """`FrameEncoder`'s features and looks, then the cells, offsets and errors of `FoundJoints`."""
        maps = self.frame(images, flow)
        return *self.frame.measure(maps), *self.finder(maps)[:3]
