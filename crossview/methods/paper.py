"""Method `paper`: Liang, Lan, Zheng, Wang and Zheng's confidence-weighted poses (AAAI 2018)."""

from collections.abc import Sequence

import numpy as np

from crossview.cues.flow import crop_flow
from crossview.cues.paper_cues import PaperCues
from crossview.methods import VERSIONS
from crossview.models import Runtime
from crossview.models.blazepose import heatmap_to_crop, load_blazepose
from crossview.pose.dictionary import Dictionary
from crossview.pose.estimate import PoseEstimate, estimate_pose
from crossview.pose.heatmaps import find_peaks, in_picture
from crossview.pose.settings import PoseSettings
from crossview.track import Track, usual_errors
from crossview.tracking.crops import Crops

_BATCH = 64  # crops whose heat-maps are held at once, at 280 kB each


class Paper:
    """Describes a person by a lifted pose with its confidence, optical flow, and colour and texture."""

    version = VERSIONS["paper"]

    def __init__(self, runtime: Runtime, settings: PoseSettings | None = None) -> None:
        self._settings = settings or PoseSettings()
        self._blazepose = load_blazepose(runtime, heatmaps=True)
        self._dictionary = Dictionary.load()
        self._cues = PaperCues(runtime)

    def describe(self, people: Sequence[Crops]) -> list[Track]:
        return [self.track(crops, self.estimate(crops)) for crops in people]

    def estimate(self, crops: Crops) -> PoseEstimate:
        """The pose alone."""
        found = [
            find_peaks(self._blazepose(crops.images[first : first + _BATCH])[-1])
            for first in range(0, len(crops.images), _BATCH)
        ]
        peaks, cross = map(np.concatenate, zip(*found, strict=True))
        # BlazePose also draws strong peaks where it guesses that a joint beyond the picture would be.
        cross *= in_picture(crops.images, heatmap_to_crop(peaks))[..., None]
        return estimate_pose(peaks, cross, crops.times_s, self._dictionary, self._settings)

    def track(self, crops: Crops, estimate: PoseEstimate) -> Track:
        """The pose together with the other two cues, which count for as much as is seen of the person."""
        motion, appearance = self._cues.describe(crops.images, crops.times_s, crop_flow(crops.images))
        in_view = estimate.visible.mean(1, keepdims=True)
        return Track(
            version=self.version,
            times_s=crops.times_s,
            boxes=crops.boxes,
            keypoints=crops.to_frame(heatmap_to_crop(estimate.cells)),
            keypoint_errors=usual_errors(crops.boxes, estimate.confidence),
            pose=estimate.pose,
            confidence=estimate.confidence,
            heading=estimate.heading,
            motion=motion * in_view,
            appearance=appearance * in_view,
        )
