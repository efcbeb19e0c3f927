"""The paper's system for one fixed rig: fit it to takes with reference poses, save it, and run it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from crossview.arrays import Floats, Pixels
from crossview.multiview.angles import to_angles, to_positions
from crossview.multiview.regression.features import Encoder, Feature
from crossview.multiview.regression.regressors import (
    Reduction,
    from_targets,
    gaussian_process,
    learn_parameters,
    to_targets,
)
from crossview.multiview.regression.table import POSES_FILE, RigError, Unit, Up, read_poses
from crossview.multiview.regression.takes import read_backgrounds, read_windows
from crossview.multiview.sequence import PoseSequence
from crossview.pose.normalise import bone_lengths

_FEWEST_FRAMES, _MOST_FRAMES = 20, 3000  # a Gaussian process costs their number cubed
_CHUNK = 1000  # frames predicted at once
_DOUBT_M = 0.2  # the predicted error of a joint whose confidence is 1/e
_FORMAT = "crossview-rig-1"
_BACKGROUND = "background/"


def training_frames(
    takes: Sequence[Path],
    backgrounds: Mapping[str, Pixels],
    length: Unit = "m",
    up: Up = "y",
    on_frame: Callable[[], object] = lambda: None,
) -> tuple[list[list[Pixels]], Floats]:
    """Each view's window, and the pose [N, J, 3], at frames that have them all; evenly thinned if many."""
    tables = [read_poses(take / POSES_FILE, length, up) for take in takes]
    stride = math.ceil(sum(np.isfinite(table[:, 0, 0]).sum() for table in tables) / _MOST_FRAMES)
    windows, poses = [], []
    for take, table in zip(takes, tables, strict=True):
        wanted, count = set(np.flatnonzero(np.isfinite(table[:, 0, 0]))[::stride].tolist()), 0
        for count, (_, views) in enumerate(read_windows(take, backgrounds), start=1):
            on_frame()
            seen = [window for window in views if window is not None]
            if count - 1 in wanted and len(seen) == len(views):
                windows.append(seen)
                poses.append(table[count - 1])
        if count != len(table):
            raise RigError(f"{take / POSES_FILE} has {len(table)} poses, but the videos have {count} frames")
    if len(poses) < _FEWEST_FRAMES:
        raise RigError(
            f"only {len(poses)} frames have a pose and someone in every view; {_FEWEST_FRAMES} are needed. "
            "The background videos must show the empty room."
        )
    return windows, np.array(poses)


@dataclass(frozen=True, eq=False)
class RigModel:
    """A fitted rig.

    Attributes:
        backgrounds: Each camera's empty room, in the order in which the views are concatenated.
        inputs: [N, 100] the training frames' reduced features.
        targets: [N, A + 1] their angles; see `to_targets`.
        parameters: [5] of `kernel`.
        lengths: [J] the training poses' mean bone lengths.
    """

    backgrounds: Mapping[str, Pixels]
    encoder: Encoder
    reduction: Reduction
    inputs: Floats
    targets: Floats
    parameters: Floats
    lengths: Floats

    @classmethod
    def fit(
        cls,
        takes: Sequence[Path],
        background: Path,
        feature: Feature = "cp-sift",
        length: Unit = "m",
        up: Up = "y",
        on_frame: Callable[[], object] = lambda: None,
    ) -> Self:
        """Learn from takes that hold reference poses, and a take of the empty room. Raises RigError."""
        backgrounds = read_backgrounds(background)
        windows, poses = training_frames(takes, backgrounds, length, up, on_frame)
        encoder = Encoder.learn([window for views in windows for window in views], feature)
        features = np.array([np.concatenate([encoder.encode(view) for view in views]) for views in windows])
        targets = to_targets(to_angles(poses))
        if not (np.ptp(features, axis=0).any() and np.ptp(poses, axis=0).any()):
            raise RigError("nothing moves in the takes' videos, or in their poses")
        reduction = Reduction.learn(features)
        inputs = reduction(features)
        parameters = learn_parameters(inputs, targets)
        return cls(backgrounds, encoder, reduction, inputs, targets, parameters, bone_lengths(poses).mean(0))

    def predict(self, take: Path, on_frame: Callable[[], object] = lambda: None) -> PoseSequence:
        """The pose at every frame in which some camera sees someone. Raises RigError."""
        times_s, inputs, used = [], [], []
        for time_s, views in read_windows(take, self.backgrounds):
            on_frame()
            if seeing := sum(view is not None for view in views):
                times_s.append(time_s)
                inputs.append(self.reduction(np.concatenate([self.encoder.encode(view) for view in views])))
                used.append(seeing)
        if not times_s:
            raise RigError(f"nobody is in view in {take}")
        process = gaussian_process(self.parameters).fit(self.inputs, self.targets)
        chunks = [
            self._poses(*process.predict(np.array(inputs[first : first + _CHUNK]), return_std=True))
            for first in range(0, len(inputs), _CHUNK)
        ]
        pose, confidence = map(np.concatenate, zip(*chunks, strict=True))
        return PoseSequence(np.array(times_s), pose, confidence, np.array(used))

    def _poses(self, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        """Poses, and a confidence from how far each joint moves as each target moves by its deviation."""
        pose = to_positions(from_targets(mean), self.lengths)
        variance = np.zeros(pose.shape[:2])
        for one in np.eye(mean.shape[1]):
            moved = to_positions(from_targets(mean + one * deviation), self.lengths)
            variance += np.square(moved - pose).sum(-1)
        return pose, np.exp(-np.sqrt(variance) / _DOUBT_M)

    def to_bytes(self) -> bytes:
        """The saved form: safetensors, which holds arrays and text and can run no code."""
        arrays = {
            **{_BACKGROUND + camera: image for camera, image in self.backgrounds.items()},
            **{name: getattr(self, name) for name in ("inputs", "targets", "parameters", "lengths")},
            **vars(self.reduction),
            "words": self.encoder.words,
        }
        text = {"format": _FORMAT, "feature": self.encoder.feature, "softness": str(self.encoder.softness)}
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()}, text)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                text = file.metadata() or {}
            if text["format"] != _FORMAT:
                raise ValueError(text["format"])
            arrays = load_file(path)
            cameras = sorted(name for name in arrays if name.startswith(_BACKGROUND))
            feature: Feature = TypeAdapter(Feature).validate_python(text["feature"])
            return cls(
                {name.removeprefix(_BACKGROUND): arrays.pop(name) for name in cameras},
                Encoder(feature, arrays.pop("words"), float(text["softness"])),
                Reduction(arrays.pop("mean"), arrays.pop("axes")),
                **arrays,
            )
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise RigError(f"{path} is not a model that `crossview regress fit` wrote") from error
