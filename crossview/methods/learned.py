"""Method `learned`: pose, confidence, motion and appearance from networks trained on rendered video."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from crossview.arrays import Floats
from crossview.cues.flow import FLOW_HEIGHT, FLOW_WIDTH, crop_flow
from crossview.cues.guesses import GUESSES, SIGNS, Guesses, gather_guesses
from crossview.cues.shipped import load_shipped, trained
from crossview.cues.sizes import FRAME_FEATURES, JOINT_FEATURES, LOOK_FEATURES
from crossview.cues.windows import empty_window, in_windows, steps_s
from crossview.methods import VERSIONS
from crossview.models import Network, Runtime
from crossview.models.blazepose import load_blazepose
from crossview.pose.normalise import turn
from crossview.skeleton import JOINTS, Joint
from crossview.track import Track
from crossview.tracking.crops import CROP_HEIGHT, CROP_WIDTH, Crops

if TYPE_CHECKING:
    from torch import nn

JOINTS_EVERY = 3  # BlazePose costs more than all the rest, so it sees only some of the crops
HALF_CROP = np.array([CROP_WIDTH, CROP_HEIGHT], np.float32) / 2
HALF_CONFIDENCE_M = 0.08  # the expected error of a joint whose confidence is one half
_MOST_LOG_ERROR = 4  # of a 2D joint, in crop pixels: about the width of the crop
_BATCH = 1536  # moments described at once

_Outputs = tuple[Floats, ...]


class Observed(NamedTuple):
    """A person as in `Track`, but with the guesses at their 2D joints still to be mixed."""

    pose: Floats
    confidence: Floats
    heading: Floats
    motion: Floats
    appearance: Floats
    guesses: Guesses


class Learned:
    version = VERSIONS["learned"]

    def __init__(self, runtime: Runtime) -> None:
        self._threads = runtime.threads
        self._blazepose = load_blazepose(runtime)
        crops = np.zeros((2, CROP_HEIGHT, CROP_WIDTH, 3), np.uint8)
        flow = np.zeros((2, FLOW_HEIGHT, FLOW_WIDTH, 2), np.float16)
        self._frames = load_shipped(runtime, "learned-crop", _crop_module, (crops, flow), gpu_batch=_BATCH)
        example = empty_window((FRAME_FEATURES,), (LOOK_FEATURES,), (JOINT_FEATURES,), ())
        self._sequence = load_shipped(runtime, "learned-sequence", _sequence_module, example, gpu_batch=64)
        example = empty_window((JOINTS, GUESSES, 2), (JOINTS, SIGNS))
        self._mixer = load_shipped(runtime, "learned-mixer", _mixer_module, example, gpu_batch=64)

    def describe(self, people: Sequence[Crops]) -> list[Track]:
        # The queue has each batch just behind its own flows, so a GPU starts on it while the next are made.
        with ThreadPoolExecutor(self._threads) as pool:
            jobs = [
                pool.submit(self._describe, batch, pool.map(crop_flow, [crops.images for crops in batch]))
                for batch in _batches(people)
            ]
            return [track for job in jobs for track in job.result()]

    def observe(self, people: Sequence[Crops], flows: Iterable[NDArray[np.float16]]) -> list[Observed]:
        """Run every network but the mixer, on all these people at once, given each one's `crop_flow`."""
        found = _for_each(self._blazepose, [(crops.images[::JOINTS_EVERY],) for crops in people])
        measured = _for_each(self._frames, list(zip((crops.images for crops in people), flows, strict=True)))
        inputs = []
        for crops, (features, looks, *_), sightings in zip(people, measured, found, strict=True):
            joints = np.zeros((len(crops.images), JOINT_FEATURES), np.float32)
            joints[::JOINTS_EVERY] = joint_features(*sightings)
            inputs.append((features, looks, joints, steps_s(crops.times_s)))
        return list(map(_observed, measured, found, in_windows(self._sequence, inputs)))

    def _describe(self, people: Sequence[Crops], flows: Iterable[NDArray[np.float16]]) -> list[Track]:
        observed = self.observe(people, flows)
        mixed = in_windows(self._mixer, [(each.guesses.others, each.guesses.signs) for each in observed])
        return [
            Track(
                version=self.version,
                times_s=crops.times_s,
                boxes=crops.boxes,
                keypoints=crops.to_frame(seen.guesses.found + shift),
                keypoint_errors=np.exp(log_error.clip(max=_MOST_LOG_ERROR))
                * crops.windows[:, 3:]
                / CROP_HEIGHT,
                pose=seen.pose,
                confidence=seen.confidence,
                heading=seen.heading,
                motion=seen.motion,
                appearance=seen.appearance,
            )
            for crops, seen, (shift, log_error) in zip(people, observed, mixed, strict=True)
        ]


def _observed(measured: _Outputs, sighted: _Outputs, described: _Outputs) -> Observed:
    """From the outputs of the networks on crops, of BlazePose, and of the sequence network."""
    *_, cells, offsets, log_error = measured
    detected, _, visibility, score = sighted
    pose, log_error_m, visible, keypoints, facing, motion, appearance, *_ = described
    pose, heading = pose - pose[:, Joint.PELVIS, None], np.arctan2(facing[:, 1], facing[:, 0])
    weights = confidence(np.exp(log_error_m), expit(visible))
    guesses = gather_guesses(
        found=(cells + offsets) * (CROP_WIDTH / FLOW_WIDTH) + HALF_CROP,
        log_error=log_error,
        expected=(keypoints + 1) * HALF_CROP,
        depth_m=turn(pose, heading)[..., 2],
        confidence=weights,
        detected=detected,
        trust=visibility * score[:, None],
        every=JOINTS_EVERY,
    )
    return Observed(pose, weights, heading, motion, appearance, guesses)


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


def _for_each(network: Network, people: Sequence[Sequence[NDArray[Any]]]) -> list[_Outputs]:
    """Each person's outputs for their rows of inputs, from one call."""
    outputs = network(*map(np.concatenate, zip(*people, strict=True)))
    ends = np.cumsum([len(inputs[0]) for inputs in people])[:-1]
    return list(zip(*(np.split(output, ends) for output in outputs), strict=True))


def _crop_module() -> "nn.Module":
    from crossview.cues.crop_module import CropNetworks
    from crossview.cues.frame_module import FrameEncoder
    from crossview.cues.joints_module import JointFinder

    return CropNetworks(trained(FrameEncoder(), "learned-frame"), trained(JointFinder(), "learned-joints"))


def _sequence_module() -> "nn.Module":
    from crossview.cues.sequence_module import SequenceNetwork

    return trained(SequenceNetwork(), "learned-sequence")


def _mixer_module() -> "nn.Module":
    from crossview.cues.mixer_module import JointMixer

    return trained(JointMixer(), "learned-mixer")
