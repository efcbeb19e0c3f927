import csv
from pathlib import Path

import numpy as np
import pytest

from crossview.video import frames

SCENE = Path(__file__).parents[3] / "samples/scene"


@pytest.fixture(scope="session")
def labelled_frame():
    """A rendered frame, and the true boxes of the people who show well in it."""
    rows = [
        row for row in csv.reader((SCENE / "labels.csv").read_text().splitlines()) if row[:2] == ["0", "a"]
    ]
    return next(frames(SCENE / "a.mp4", float(rows[0][2]) - 0.01)).image, np.array(
        [row[4:] for row in rows], float
    )
