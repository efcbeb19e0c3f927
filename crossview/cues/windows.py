"""Running a network of fixed length over tracks of any length."""

from collections.abc import Sequence

import numpy as np

from crossview.arrays import Floats
from crossview.models import Network

WINDOW = 96
_CONTEXT = 18  # moments that an output sees, at least, on each side


def steps_s(times_s: Floats) -> Floats:
    """Seconds [T] since each moment's predecessor, within the range trained on. 0 is kept for padding."""
    steps = np.diff(times_s) if len(times_s) > 1 else np.ones(1)
    return np.concatenate([steps[:1], steps])[: len(times_s)].clip(1 / 17, 1 / 9).astype(np.float32)


def empty_window(*tails: tuple[int, ...]) -> tuple[Floats, ...]:
    """An example for a network whose inputs have these shapes at each moment."""
    return tuple(np.zeros((1, WINDOW, *tail), np.float32) for tail in tails)


def in_windows(network: Network, people: Sequence[Sequence[Floats]]) -> list[tuple[Floats, ...]]:
    """Each person's outputs [T, ...] for their inputs [T, ...], from a network over [N, WINDOW, ...].

    Long tracks are cut into overlapping windows and short ones are padded with zeros. All share one call.
    """
    stride = WINDOW - 2 * _CONTEXT
    starts = [range(0, max(len(inputs[0]) - 2 * _CONTEXT, 1), stride) for inputs in people]
    spans = [(inputs, start) for inputs, own in zip(people, starts, strict=True) for start in own]
    batch = [np.zeros((len(spans), WINDOW, *array.shape[1:]), np.float32) for array in people[0]]
    for row, (inputs, start) in enumerate(spans):
        for windows, array in zip(batch, inputs, strict=True):
            windows[row, : len(array) - start] = array[start : start + WINDOW]
    outputs, described, first = network(*batch), [], 0
    for inputs, own in zip(people, starts, strict=True):
        moments = np.arange(len(inputs[0]))
        window = ((moments - _CONTEXT) // stride).clip(0, len(own) - 1)
        described.append(tuple(output[first + window, moments - window * stride] for output in outputs))
        first += len(own)
    return described
