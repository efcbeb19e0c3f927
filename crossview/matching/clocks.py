"""Finding how far each camera's clock is out, and how fast it drifts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.matching.alignment import CLOCK_TOLERANCE_S, summit
from crossview.matching.offsets import OFFSET_RATE_HZ, Sound, motion_curve, sound_curve
from crossview.matching.signature import Placed

Source = Literal["motion", "audio"]

SYNCED_CONFIDENCE = 0.95
_BEYOND_DOUBT = 0.9999
_STRETCH_S = 30.0
_MOST_STRETCHES = 12
_SEARCH_BUDGET_S = 600.0  # stretches times range: a wide search looks at fewer stretches
_MOST_SUPPORT = 24.0  # a curve is scaled down to this peak: its terms share their faults
_MOST_DRIFT_PPM = 500.0
_DRIFT_GAIN = 0.05  # drift must raise the peak by this share, and by `_DRIFT_SUPPORT`, to be believed
_DRIFT_SUPPORT = 8.0


class Footage(Protocol):
    """A scene, read a stretch at a time. Times are as the cameras' clocks now stand."""

    def recorded(self, camera: str) -> Floats:
        """[N, 2] when each clip starts and ends."""
        ...

    def peopled(self, camera: str) -> Floats:
        """[N, 2] when each track starts and ends."""
        ...

    def tracks(self, camera: str, from_s: float, to_s: float) -> Sequence[Placed]:
        """The tracks that overlap a span."""
        ...

    def sounds(self, camera: str, from_s: float, to_s: float) -> Iterable[Sound]:
        """What was heard within a span, if anything."""
        ...


@dataclass(frozen=True)
class Clock:
    """A camera's correction.

    Attributes:
        offset_s: What to add to its time at `at_s`.
        drift_ppm: How much more to add for each million seconds after that.
        confidence: The probability that the correction is near enough to match by clock.
        sources: What spoke for it.
    """

    offset_s: float = 0.0
    drift_ppm: float = 0.0
    at_s: float = 0.0
    confidence: float = 0.0
    sources: tuple[Source, ...] = ()
    is_reference: bool = False

    @property
    def synced(self) -> bool:
        return self.confidence >= SYNCED_CONFIDENCE

    def correction_s(self, time_s: float) -> float:
        return self.offset_s + self.drift_ppm * 1e-6 * (time_s - self.at_s)


class _Stretch(NamedTuple):
    """The curve of one source over the stretch around `at_s`."""

    at_s: float
    source: Source
    curve: Floats


def synchronize(
    footage: Footage, cameras: Sequence[str], range_s: float, reference: str | None = None
) -> dict[str, Clock]:
    """Every camera's correction, within `range_s` either way. Apply only those that are `synced`.

    Unless it is given, the reference is the first of `cameras` against which another can be placed.
    """
    best = {camera: Clock() for camera in cameras}
    for candidate in [reference] if reference else cameras[:-1]:
        clocks = _place_against(footage, candidate, cameras, range_s)
        if any(clock.synced for clock in clocks.values()):
            return {candidate: Clock(confidence=1.0, is_reference=True)} | clocks
        best |= {name: clock for name, clock in clocks.items() if clock.confidence > best[name].confidence}
    return best


def _place_against(
    footage: Footage, reference: str, cameras: Sequence[str], range_s: float
) -> dict[str, Clock]:
    """Place the other cameras in order of confidence. Each that is placed adds evidence for the rest."""
    waiting: dict[str, list[_Stretch]] = {camera: [] for camera in cameras if camera != reference}
    clocks = {camera: Clock() for camera in waiting}
    placed, clock = reference, Clock()
    while waiting:
        for camera, stretches in waiting.items():
            if clocks[camera].confidence < _BEYOND_DOUBT:
                stretches += _listen_and_watch(footage, camera, placed, clock, range_s)
                clocks[camera] = _fit(stretches)
        placed = max(waiting, key=lambda camera: clocks[camera].confidence)
        if not (clock := clocks[placed]).synced:
            break
        del waiting[placed]
    return clocks


def _listen_and_watch(
    footage: Footage, camera: str, other: str, clock: Clock, range_s: float
) -> list[_Stretch]:
    """The evidence on a camera's correction from another, whose own is known."""
    reach, stretches = math.ceil(range_s * OFFSET_RATE_HZ), []
    for from_s in _choose_stretches(footage, camera, other, clock, range_s):
        to_s, at_s = from_s + _STRETCH_S, from_s + _STRETCH_S / 2
        known_s = clock.correction_s(at_s)
        around = other, from_s - range_s - known_s, to_s + range_s - known_s
        own = [track.during(from_s, to_s) for track in footage.tracks(camera, from_s, to_s)]
        theirs = [track.during(*around[1:]) for track in footage.tracks(*around)]
        theirs = [track._replace(start_s=track.start_s + known_s) for track in theirs]
        stretches.append(_Stretch(at_s, "motion", motion_curve(own, theirs, reach)))
        if heard := list(footage.sounds(camera, from_s, to_s)):
            echoes = (Sound(start_s + known_s, samples) for start_s, samples in footage.sounds(*around))
            stretches.append(_Stretch(at_s, "audio", sound_curve(heard, echoes, reach)))
    return stretches


def _choose_stretches(footage: Footage, camera: str, other: str, clock: Clock, range_s: float) -> list[float]:
    """Starts of stretches that both cameras may have filmed: the busiest, spread over the recording."""
    starts: list[float] = []
    for from_s, to_s in sorted(footage.recorded(camera).tolist()):
        starts += np.arange(
            max(from_s, starts[-1] + _STRETCH_S) if starts else from_s, to_s, _STRETCH_S
        ).tolist()

    def filled_s(spans: Floats, from_s: float, to_s: float) -> float:
        return float(np.diff(np.clip(spans, from_s, to_s)).sum())

    theirs, peopled = footage.recorded(other) + clock.offset_s, footage.peopled(camera)
    shared = [at_s for at_s in starts if filled_s(theirs, at_s - range_s, at_s + _STRETCH_S + range_s)]
    count = min(max(round(_SEARCH_BUDGET_S / range_s), 3), _MOST_STRETCHES)
    return [
        max(part.tolist(), key=lambda at_s: filled_s(peopled, at_s, at_s + _STRETCH_S))
        for part in np.array_split(shared, count)
        if len(part)
    ]


def _fit(stretches: list[_Stretch]) -> Clock:
    if not stretches:
        return Clock()
    times_s = np.array([stretch.at_s for stretch in stretches])
    at_s, offsets = float(times_s.mean()), np.arange(len(stretches[0].curve))

    def curves(drift_ppm: float, among: Ints) -> Floats:
        moved = drift_ppm * 1e-6 * (times_s - at_s) * OFFSET_RATE_HZ
        return np.array(
            [np.interp(among + by, offsets, s.curve) for by, s in zip(moved, stretches, strict=True)]
        )

    # Drifts are tried a step of the curve apart at the recording's ends, near the best steady offset.
    steady = curves(0, offsets).sum(0)
    steps = int(_MOST_DRIFT_PPM * 1e-6 * np.ptp(times_s) * OFFSET_RATE_HZ)
    near = offsets[np.abs(offsets - steady.argmax()) <= steps + OFFSET_RATE_HZ]
    drifts = np.linspace(-_MOST_DRIFT_PPM, _MOST_DRIFT_PPM, 2 * min(steps, 500) + 1)
    peaks = np.array([curves(drift_ppm, near).sum(0).max() for drift_ppm in drifts])
    drifting = steps and peaks.max() - steady.max() > max(_DRIFT_SUPPORT, _DRIFT_GAIN * steady.max())
    drift_ppm = float(np.interp(summit(peaks[None])[0], np.arange(len(drifts)), drifts)) if drifting else 0.0

    each = curves(drift_ppm, offsets)
    total = each.sum(0)
    best = float(summit(total[None])[0])
    # Before looking, the offset is as likely to be out of range as anywhere within it.
    odds = np.exp(total * min(1.0, _MOST_SUPPORT / max(total.max(), 1.0))) / len(total)
    right = np.abs(offsets - best) <= CLOCK_TOLERANCE_S * OFFSET_RATE_HZ
    return Clock(
        offset_s=(best - len(total) // 2) / OFFSET_RATE_HZ,
        drift_ppm=drift_ppm,
        at_s=at_s,
        confidence=float(odds[right].sum() / (1 + odds.sum())),
        sources=tuple(
            sorted({s.source for s, at in zip(stretches, each[:, round(best)], strict=True) if at > 3})
        ),
    )
