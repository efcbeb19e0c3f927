"""From the peaks of heat-maps to a normalised pose with its confidence: the paper's Figure 2."""

from dataclasses import dataclass

import numpy as np

from crossview.arrays import Bools, Floats
from crossview.pose.confidence import (
    confidence_2d,
    confidence_3d,
    confidence_factors,
    confidence_temporal,
    fused_confidence,
)
from crossview.pose.dictionary import Dictionary
from crossview.pose.heatmaps import visibility
from crossview.pose.lifting import lift
from crossview.pose.normalise import normalise
from crossview.pose.settings import PoseSettings


@dataclass(frozen=True, eq=False)
class PoseEstimate:
    """One person's pose over T moments, with the parts of its confidence kept apart for ablations.

    Attributes:
        cells: [T, J, 2] the joints on the heat-maps. A missing one is where the 3D pose puts it.
        pose: [T, J, 3] in the body's frame.
        heading: [T] as in `Track`.
        visible: [T, J] the visibility labels.
        factors: [3, T, J] the 2D, 3D and temporal factors of Eq. 11.
    """

    cells: Floats
    pose: Floats
    heading: Floats
    visible: Bools
    factors: Floats

    @property
    def confidence(self) -> Floats:
        return fused_confidence(self.factors, self.visible)


def estimate_pose(
    peaks: Floats, cross: Floats, times_s: Floats, dictionary: Dictionary, settings: PoseSettings
) -> PoseEstimate:
    """Lift, normalise and weigh what `find_peaks` gives: peaks [T, J, 2] and values [T, J, 5]."""
    visible = visibility(cross, settings.visibility_threshold)
    to_metres = np.array([settings.unit_m, -settings.unit_m])  # rows count downwards
    seen = lift(peaks * to_metres, visible, times_s, dictionary, settings)
    projected = seen[..., :2] / to_metres
    pose, heading = normalise(seen, dictionary.lengths)
    factors = confidence_factors(
        confidence_2d(cross),
        confidence_3d(peaks, projected, visible),
        confidence_temporal(pose / settings.unit_m, times_s, settings.frame_s),
        settings.alpha_3d,
        settings.alpha_temporal,
    )
    return PoseEstimate(np.where(visible[..., None], peaks, projected), pose, heading, visible, factors)
