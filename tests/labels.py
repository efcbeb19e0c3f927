"""Who a track of the sample scene really is."""

import csv
from collections import Counter

import numpy as np

from tests.running import SAMPLES

LABELS = list(csv.DictReader((SAMPLES / "scene" / "labels.csv").read_text().splitlines()))


def box_of(label: dict[str, str]) -> np.ndarray:
    return np.array([float(label[side]) for side in ("left", "top", "width", "height")])


def true_person(track: dict, camera: str) -> str:
    """The labelled person whose boxes a track, as the API gives it, most often agrees with."""
    votes = Counter()
    for label in LABELS:
        gaps_s = np.abs(np.array(track["times_s"]) - float(label["time_s"]))
        error_px = np.abs(box_of(label) - track["boxes"][gaps_s.argmin()]).max()
        if label["camera"] == camera and gaps_s.min() < 0.1 and error_px < 0.15 * float(label["height"]):
            votes[label["person"]] += 1
    return votes.most_common(1)[0][0]
