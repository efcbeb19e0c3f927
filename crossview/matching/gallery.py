"""Many tracks laid out as arrays, so that one probe meets all of them in a few matrix products."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.correlation import Spectra, padded, transform
from crossview.matching.recordings import chains
from crossview.matching.signature import STEP_S, Placed, Signature
from crossview.vectors import lengths, ratio

_MOST_KEPT_ROWS = 1_400_000  # about 400 MB of spectra
_COHORT_PRIOR = 16  # the number of other tracks at which their usual motion is half believed


class _Tape(NamedTuple):
    """Every track's motion rows [R, M], sorted by their step in their own clip."""

    rows: Floats
    weights: Floats
    owners: Ints
    steps: Ints


class Gallery:
    """Tracks of one version. Keep one to answer many probes: laying it out costs more than a query."""

    def __init__(self, tracks: Iterable[Placed]) -> None:
        self.tracks = tuple(tracks)
        signatures = [track.signature for track in self.tracks]
        self.versions = {signature.version for signature in signatures}
        if len(self.versions) > 1:
            raise ValueError(f"features of versions {sorted(self.versions)} cannot be compared")
        self.camera_names, self.cameras = np.unique(
            np.array([track.camera for track in self.tracks], object), return_inverse=True
        )
        self.start_s = np.array([track.start_s for track in self.tracks], float)
        self.first = np.array([signature.first for signature in signatures], int)
        self.sizes = np.array([len(signature) for signature in signatures], int)
        self.enters_s = self.start_s + self.first * STEP_S
        self.leaves_s = self.enters_s + (self.sizes - 1) * STEP_S
        self.mean_motions = np.array([signature.mean_motion for signature in signatures])
        self.appearance = np.array([signature.appearance for signature in signatures])
        self.appearance_s = np.array([signature.appearance_s for signature in signatures])

    def __len__(self) -> int:
        return len(self.tracks)

    def __getitem__(self, index: int) -> Placed:
        return self.tracks[index]

    @classmethod
    def of(cls, tracks: "Gallery | Iterable[Placed]") -> "Gallery":
        return tracks if isinstance(tracks, Gallery) else cls(tracks)

    def elsewhere(self, camera: str) -> Bools:
        """[N] which tracks are from other cameras."""
        return np.asarray((self.camera_names != camera)[self.cameras])

    def shared_s(self, track: Placed) -> Floats:
        """[N] how long each runs together with a track; negative if they are apart."""
        until_s = np.minimum(self.leaves_s, track.leaves_s)
        return np.asarray(until_s - np.maximum(self.enters_s, track.enters_s))

    @cached_property
    def chains(self) -> Ints:
        """[N] a label shared by tracks that continue one another from clip to clip."""
        return chains(self.tracks)

    @cached_property
    def looks(self) -> tuple[Floats, Floats]:
        """Each camera's mean appearance [C, A], and how many tracks [C] it is the mean of."""
        totals = np.zeros((len(self.camera_names), self.appearance.shape[1]), np.float32)
        np.add.at(totals, self.cameras, self.appearance)
        counts = np.bincount(self.cameras, self.appearance_s > 0).astype(np.float32)
        return ratio(totals, counts[:, None]), counts

    def commonness(self, mean_motions: Floats) -> Floats:
        """How much more than the average track those of these means [..., M] agree with anyone by chance."""
        usual, others = self._usual_motion, len(self) - 1
        return np.asarray((mean_motions - usual) @ usual * others / (others + _COHORT_PRIOR))

    @cached_property
    def _usual_motion(self) -> Floats:
        return ratio(self.mean_motions.sum(0), self.mean_motions.any(1).sum(dtype=np.float32))

    @property
    def nbytes(self) -> int:
        """About the most memory that it takes, beyond its signatures, once it has answered every query."""
        row_bytes = 4 * self.tracks[0].signature.rows.motion.shape[1] + 24 if self.tracks else 0
        return row_bytes * int(self.sizes.sum() + 2 * self._keeps_spectra * padded(self.sizes).sum())

    @property
    def _keeps_spectra(self) -> bool:
        return bool(padded(self.sizes).sum() <= _MOST_KEPT_ROWS)

    def spectra(self) -> Iterable[Spectra]:
        """Of every track's motion. They are kept for the next search unless they are too many."""
        return self._spectra if self._keeps_spectra else transform(self._motions)

    @property
    def _motions(self) -> list[Floats]:
        return [track.signature.rows.motion for track in self.tracks]

    @cached_property
    def _spectra(self) -> list[Spectra]:
        return list(transform(self._motions))

    @cached_property
    def _tape(self) -> _Tape:
        owners = np.repeat(np.arange(len(self)), self.sizes)
        steps = np.arange(len(owners)) + (self.first + self.sizes - np.cumsum(self.sizes))[owners]
        order = np.argsort(steps, kind="stable")
        rows = np.concatenate(self._motions)[order].astype(np.float32)
        return _Tape(rows, lengths(rows), owners[order], steps[order])

    def motion_from_start(self, probe: Signature) -> tuple[Floats, Floats]:
        """`motion_distance` [N] and its evidence [N] against every track, all clips starting together."""
        tape, rows = self._tape, probe.rows.motion.astype(np.float32)
        bounds = np.searchsorted(tape.steps, probe.first + np.arange(len(probe) + 1))
        spans = [slice(*bounds[step : step + 2]) for step in range(len(probe))]
        products = np.concatenate([tape.rows[span] @ row for span, row in zip(spans, rows, strict=True)])
        shared = slice(bounds[0], bounds[-1])
        weights = tape.weights[shared] * np.repeat(lengths(rows), np.diff(bounds))
        agreement, weight = (
            np.bincount(tape.owners[shared], each, len(self)).astype(float) for each in (products, weights)
        )
        return ratio(weight - agreement, weight), weight * STEP_S
