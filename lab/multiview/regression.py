"""The regression paper's experiments: every feature, regressor and combination of cameras."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from crossview.multiview.angles import PAPER_ANGLES, angle_error, to_angles, to_positions
from crossview.multiview.regression.features import Encoder, Feature
from crossview.multiview.regression.model import training_frames
from crossview.multiview.regression.regressors import (
    Reduction,
    from_targets,
    gaussian_process,
    learn_parameters,
    multiple_linear,
    ridge,
    to_targets,
)
from crossview.multiview.regression.takes import read_backgrounds
from crossview.pose.normalise import bone_lengths
from lab.multiview.measures import take_error_mm
from lab.multiview.rig import CAMERAS, SUBJECTS, take_folder

FEATURES = get_args(Feature)
REGRESSORS = ("ML", "ridge", "GP")
COMBINATIONS = [chosen for size in (1, 2, 3) for chosen in combinations(CAMERAS, size)]


class Result(NamedTuple):
    """One model's mean errors over the subjects' test takes: Eq. 12, and `take_error_mm`."""

    action: str
    feature: Feature
    regressor: str
    cameras: tuple[str, ...]
    degrees: float
    mm: float


def experiments(rig: Path, action: str) -> Iterator[Result]:
    """Train on an action's training takes, all subjects together, and test on each subject's test take."""
    backgrounds = read_backgrounds(rig / "background")
    windows, poses = training_frames([take_folder(rig, action, s, "train") for s in SUBJECTS], backgrounds)
    tests = [training_frames([take_folder(rig, action, s, "test")], backgrounds) for s in SUBJECTS]
    targets = to_targets(to_angles(poses))
    for feature in FEATURES:
        encoder = Encoder.learn([window for views in windows for window in views], feature)
        encoded = [
            np.array([[encoder.encode(view) for view in views] for views in each])
            for each in (windows, *(test_windows for test_windows, _ in tests))
        ]
        for cameras in COMBINATIONS:
            chosen = np.isin(list(backgrounds), cameras)
            train, *test = (each[:, chosen].reshape(len(each), -1) for each in encoded)
            reduction = Reduction.learn(train)
            inputs = reduction(train)
            models = (multiple_linear(), ridge(), gaussian_process(learn_parameters(inputs, targets)))
            for regressor, model in zip(REGRESSORS, models, strict=True):
                model.fit(inputs, targets)
                degrees, mm = [], []
                for features, (_, truth) in zip(test, tests, strict=True):
                    angles = from_targets(model.predict(reduction(features)))
                    degrees.append(angle_error(to_angles(truth)[:, PAPER_ANGLES], angles[:, PAPER_ANGLES]))
                    # The regressors are given each subject's true bones. The fusion is not.
                    mm.append(take_error_mm(to_positions(angles, bone_lengths(truth[0])), truth))
                mean_degrees = float(np.concatenate(degrees).mean())
                yield Result(action, feature, regressor, cameras, mean_degrees, float(np.mean(mm)))
