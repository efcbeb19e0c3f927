"""Everyone in a few seconds of a wide view: detect and follow, link, check, smooth, and cut out."""

from collections.abc import Sequence

import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.models import Network
from crossview.models.detector import Detector
from crossview.tracking.crops import Crops, cut
from crossview.tracking.footage import Footage
from crossview.tracking.impostors import is_person
from crossview.tracking.linking import link
from crossview.tracking.paths import Path, distinct_paths


def everyone(
    times_s: Floats, frames: Sequence[Pixels], detector: Detector, looks: Network, blazepose: Network
) -> list[list[Crops]]:
    """For each person, the crops of each stretch that they are in view."""

    def crops(path: Path) -> Crops:
        images = map(cut, (frames[moment] for moment in path.moments), path.windows)
        return Crops(times_s[path.moments], path.boxes, path.windows, np.stack(list(images)))

    chains = link(Footage(times_s, frames, detector, looks))
    people = distinct_paths([chain for chain in chains if is_person(chain, blazepose)])
    return [[crops(path) for path in person] for person in people]
