"""Distances and evidence for one probe against many tracks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from crossview.arrays import Floats, Ints
from crossview.matching.alignment import Align, echo, nudge, screen, search
from crossview.matching.calibration import APPEARANCE, CUES, MOTION, POSE, Calibration, Cue
from crossview.matching.distances import motion_distance, pose_distance
from crossview.matching.gallery import Gallery
from crossview.matching.signature import STEP_S, Placed
from crossview.vectors import directions

_FEWEST_FOR_CAST = 4  # tracks in each camera: with fewer, the mean is the people and not the camera
_CAST_PRIOR = 8  # the number of tracks at which half of a difference in means is put down to the cameras


@dataclass(frozen=True, eq=False)
class Comparison:
    """A probe beside N tracks.

    Attributes:
        index: [N] which tracks of the gallery.
        distances: [N, 3] in the order of `CUES`, not yet shrunk by their evidence.
        evidence_s: [N, 3] seconds at full weight behind each distance; 0 if it was not measured.
        shift_s: [N] how far into the track's clip the probe's clip starts.
        overlap_s: [N] how long both are in view at that shift.
        toll: [N] the log-likelihood ratio paid for having chosen the shift.
    """

    index: Ints
    distances: Floats
    evidence_s: Floats
    shift_s: Floats
    overlap_s: Floats
    toll: Floats

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def is_timed(cues: Collection[Cue]) -> bool:
    return "motion" in cues or "pose" in cues


def compare(
    probe: Placed,
    gallery: Gallery | Sequence[Placed],
    *,
    align: Align,
    cues: Collection[Cue] = CUES,
    among: Ints | None = None,
    shortlist: int | None = None,
    cast: Floats | None = None,
    calibration: Calibration | None = None,
) -> Comparison:
    """Measure a probe against tracks, whatever their cameras.

    The motion distance allows for agreement by chance: see `Gallery.commonness` and `echo`.

    Args:
        among: Which tracks, if not all.
        shortlist: Under `start` and `search`, keep only this many, the best by motion and appearance.
            Pose costs far more than they do. Without motion, all are kept.
        cast: From `colour_cast`.
    """
    gallery = Gallery.of(gallery)
    if gallery.versions - {probe.signature.version}:
        versions = sorted(gallery.versions | {probe.signature.version})
        raise ValueError(f"features of versions {versions} cannot be compared")
    calibration = calibration or Calibration.of(probe.signature.version)
    index = np.arange(len(gallery)) if among is None else among
    found = Comparison(index, *np.zeros((2, len(index), len(CUES))), *np.zeros((3, len(index))))
    if not len(index):
        return found
    if "appearance" in cues:
        _measure_appearance(probe, gallery, found, cast)
    if align == "clock":
        found.shift_s[:] = probe.start_s - gallery.start_s[index]
    if not is_timed(cues):
        return found

    if shortlist is not None and len(index) > shortlist and align != "clock" and "motion" in cues:
        looks = calibration.appearance.support(
            found.distances[:, APPEARANCE], found.evidence_s[:, APPEARANCE]
        )
        if align == "start":
            moves = calibration.motion.support(*gallery.motion_from_start(probe.signature))
        else:
            moves = screen(probe.signature, gallery.spectra(), gallery.sizes, calibration.motion)
        found = found[np.sort(np.argpartition(-moves[index] - looks, shortlist)[:shortlist])]
    others = [gallery[at].signature for at in found.index.tolist()]
    if align == "search":
        found.shift_s[:], found.toll[:] = search(probe.signature, others, cues, calibration.motion)
    elif align == "clock":
        found.shift_s[:], found.toll[:] = nudge(
            probe.signature, others, found.shift_s, cues, calibration.motion
        )

    by_chance = gallery.commonness(probe.signature.mean_motion) + gallery.commonness(
        gallery.mean_motions[found.index]
    )
    for row, other in enumerate(others):
        own, theirs = probe.signature.beside(other, float(found.shift_s[row]))
        if not len(own.motion):
            continue
        if "motion" in cues:
            distance, weight = motion_distance(own.motion, theirs.motion)
            distance += by_chance[row] + echo(own.motion, theirs.motion, calibration.motion)
            found.distances[row, MOTION] = max(distance, 0) if weight else 0
            found.evidence_s[row, MOTION] = weight * STEP_S
        if "pose" in cues:
            found.distances[row, POSE], weight = pose_distance(
                own.pose, own.confidence, theirs.pose, theirs.confidence
            )
            found.evidence_s[row, POSE] = weight * STEP_S
        found.overlap_s[row] = np.count_nonzero(own.seen & theirs.seen) * STEP_S
    return found


def colour_cast(own: Gallery, camera: str, gallery: Gallery) -> Floats:
    """What to add [C, A] to the appearance of a camera's tracks to see them as each gallery camera would.

    Nothing, if `own` has no track of that camera.
    """
    means, counts = gallery.looks
    if camera not in own.camera_names:
        return np.zeros_like(means)
    own_mean, own_count = (each[own.camera_names == camera] for each in own.looks)
    count = np.minimum(counts, own_count)[:, None]
    return np.asarray((count >= _FEWEST_FOR_CAST) * count / (count + _CAST_PRIOR) * (means - own_mean))


def _measure_appearance(probe: Placed, gallery: Gallery, found: Comparison, cast: Floats | None) -> None:
    looks = np.tile(probe.signature.appearance, (len(gallery.camera_names), 1))
    if cast is not None:
        looks = directions(looks + cast)
    cosines = np.einsum("na,na->n", gallery.appearance[found.index], looks[gallery.cameras[found.index]])
    found.distances[:, APPEARANCE] = np.maximum(1 - cosines, 0)
    found.evidence_s[:, APPEARANCE] = np.minimum(
        gallery.appearance_s[found.index], probe.signature.appearance_s
    )
