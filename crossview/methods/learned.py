"""Method `learned`: pose, confidence, motion and appearance from networks trained on rendered video."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from crossview.arrays import Floats
from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH, crop_flow
from crossview.cues.shipped import load_shipped
from crossview.cues.sizes import FRAME_FEATURES, JOINT_FEATURES, LOOK_FEATURES
from crossview.cues.windows import WINDOW, in_windows, steps_s
from crossview.methods import VERSIONS
from crossview.models import Network, Runtime
from crossview.models.blazepose import load_blazepose
from crossview.pose.sharpen import sharpened
from crossview.skeleton import Joint
from crossview.track import Track
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, Crops

if TYPE_CHECKING:
    from torch import nn

JOINTS_EVERY = 3  # BlazePose costs more than all the rest, so it sees only some of the crops
HALF_CROP = np.array([CROP_WIDTH, CROP_HEIGHT], np.float32) / 2
HALF_CONFIDENCE_M = 0.08  # the expected error of a joint whose confidence is one half
_BATCH = 1536  # moments described at once


class Learned:
    version = VERSIONS["learned"]

    def __init__(self, runtime: Runtime) -> None:
        self._threads = runtime.threads
        self._blazepose = load_blazepose(runtime)
        crops = np.zeros((2, CROP_HEIGHT, CROP_WIDTH, 3), np.uint8)
        flow = np.zeros((2, FLOW_HEIGHT, FLOW_WIDTH, 2), np.float16)
        self._frames = load_shipped(runtime, "learned-frame", _frame_module, (crops, flow), gpu_batch=_BATCH)
        tails = ((FRAME_FEATURES,), (LOOK_FEATURES,), (JOINT_FEATURES,), ())
        example = tuple(np.zeros((1, WINDOW, *tail), np.float32) for tail in tails)
        self._sequence = load_shipped(runtime, "learned-sequence", _sequence_module, example, gpu_batch=64)

    def describe(self, people: Sequence[Crops]) -> list[Track]:
        # Batches run side by side so that a GPU has the next one's flow ready when it is free.
        with ThreadPoolExecutor(self._threads) as pool:
            return [track for tracks in pool.map(self._describe, _batches(people)) for track in tracks]

    def _describe(self, people: Sequence[Crops]) -> list[Track]:
        measured = _for_each(self._frames, [(crops.images, crop_flow(crops.images)) for crops in people])
        found = _for_each(self._blazepose, [(crops.images[::JOINTS_EVERY],) for crops in people])
        inputs = []
        for crops, features, sightings in zip(people, measured, found, strict=True):
            joints = np.zeros((len(crops.images), JOINT_FEATURES), np.float32)
            joints[::JOINTS_EVERY] = joint_features(*sightings)
            inputs.append((*features, joints, steps_s(crops.times_s)))
        return list(map(self._track, people, in_windows(self._sequence, inputs), found))

    def _track(self, crops: Crops, outputs: tuple[Floats, ...], sightings: tuple[Floats, ...]) -> Track:
        pose, log_error, visible, keypoints, heading, motion, appearance, *_ = outputs
        detected, _, visibility, score = sightings
        trust = visibility * score[:, None]
        weights = confidence(np.exp(log_error), expit(visible))
        # Where the network is unsure it gives the usual pose, and BlazePose does better.
        keypoints = sharpened((keypoints + 1) * HALF_CROP, weights, detected, trust, JOINTS_EVERY)
        return Track(
            version=self.version,
            times_s=crops.times_s,
            boxes=crops.boxes,
            keypoints=crops.to_frame(keypoints),
            pose=pose - pose[:, Joint.PELVIS, None],
            confidence=weights,
            heading=np.arctan2(heading[:, 1], heading[:, 0]),
            motion=motion,
            appearance=appearance,
        )


def confidence(error_m: Floats, visible: Floats) -> Floats:
    """A weight in 0..1 for joints with this expected error: near to inverse variance, but bounded.

    A hidden joint counts for little even so: its guess is the usual pose, which everyone has.
    """
    return np.asarray((0.1 + 0.9 * visible) / (1 + (error_m / HALF_CONFIDENCE_M) ** 2))


def joint_features(keypoints: Floats, world: Floats, visibility: Floats, score: Floats) -> Floats:
    """BlazePose's outputs as rows [N, JOINT_FEATURES] of about unit size. A row of zeros means not run."""
    points = (keypoints / HALF_CROP - 1).clip(-2, 2) * 2
    per_joint = np.concatenate([points, 3 * world, visibility[..., None]], axis=2)
    return np.column_stack([per_joint.reshape(len(score), -1), score, np.ones_like(score)])


def _batches(people: Sequence[Crops]) -> Iterator[Sequence[Crops]]:
    """Runs of people with at most `_BATCH` moments in all, or one person who has more."""
    first = moments = 0
    for index, crops in enumerate(people):
        if moments and moments + len(crops.images) > _BATCH:
            yield people[first:index]
            first, moments = index, 0
        moments += len(crops.images)
    if moments:
        yield people[first:]


def _for_each(network: Network, people: Sequence[Sequence[NDArray[Any]]]) -> list[tuple[Floats, ...]]:
    """Each person's outputs for their rows of inputs, from one call."""
    outputs = network(*map(np.concatenate, zip(*people, strict=True)))
    ends = np.cumsum([len(inputs[0]) for inputs in people])[:-1]
    return list(zip(*(np.split(output, ends) for output in outputs), strict=True))


def _frame_module() -> "nn.Module":
    from crossview.cues.frame_module import FrameEncoder

    return FrameEncoder()


def _sequence_module() -> "nn.Module":
    from crossview.cues.sequence_module import SequenceNetwork

    return SequenceNetwork()
