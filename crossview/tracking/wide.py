"""Everyone in a few seconds of a wide view."""

from collections.abc import Sequence

import numpy as np

from crossview.arrays import Floats, Pixels
from crossview.models import Network
from crossview.models.detector import Detector
from crossview.tracking.crops import Crops, cut
from crossview.tracking.footage import Footage
from crossview.tracking.impostors import is_person
from crossview.tracking.linking import link
from crossview.tracking.paths import paths


def everyone(
    times_s: Floats, frames: Sequence[Pixels], detector: Detector, blazepose: Network
) -> list[list[Crops]]:
    """For each person, the crops of each stretch that they are in view."""
    people = []
    for chain in link(Footage(times_s, frames, detector)):
        if is_person(chain, blazepose) and (found := paths(chain)):
            people.append(
                [
                    Crops(
                        times_s[path.moments],
                        path.boxes,
                        path.windows,
                        np.stack(
                            [
                                cut(frames[moment], window)
                                for moment, window in zip(path.moments, path.windows, strict=True)
                            ]
                        ),
                    )
                    for path in found
                ]
            )
    return people
