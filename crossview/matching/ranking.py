"""Who in the gallery is the probe? Candidates in order, each with a probability and a decision."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from crossview.matching.alignment import Align
from crossview.matching.calibration import CUES, TIMED, Calibration, Cue
from crossview.matching.comparison import Comparison, is_timed
from crossview.matching.gallery import Gallery
from crossview.matching.query import Query
from crossview.matching.recordings import chains
from crossview.matching.signature import Placed

Decision = Literal["match", "uncertain", "no_match"]
Outcome = Literal["match", "uncertain", "no_match", "too_little_evidence"]

MATCH_PROBABILITY, UNCERTAIN_PROBABILITY = 0.9, 0.1
_SHORTLIST = 128
_LEAST_OVERLAP_S = 0.3
_LEAST_EVIDENCE = 0.1  # as a share of a cue's `prior_s`


@dataclass(frozen=True)
class Match:
    """One candidate.

    Attributes:
        index: Its place in the gallery.
        distance: Eq. 2 over `distances`, and more if a rival fits the candidate.
        distances: Each cue's, shrunk by its evidence. None if it was not asked for or not measurable.
        support: Each cue's log-likelihood ratio: positive speaks for the match, negative against.
        offset_s: Under `clock`, what was added to the probe's time. Otherwise, how far into the
            candidate's clip the probe's clip starts.
        start_s: The scene time of the probe clip's first frame, if this is the match.
        overlap_s: How long both are in view.
    """

    index: int
    decision: Decision
    probability: float
    distance: float
    distances: dict[Cue, float | None]
    support: dict[Cue, float]
    offset_s: float
    start_s: float
    overlap_s: float


@dataclass(frozen=True)
class Ranking:
    """The best decision, with a reason if there was too little evidence, and the nearest candidates."""

    outcome: Outcome
    reason: str | None
    matches: list[Match]


def rank(
    probe: Placed | Sequence[Placed],
    gallery: Gallery | Sequence[Placed],
    *,
    align: Align,
    cues: Collection[Cue] = CUES,
    top_k: int = 10,
    rivals: Gallery | Sequence[Placed] = (),
    calibration: Calibration | None = None,
) -> Ranking:
    """Rank the tracks of other cameras by their fused distance to a probe.

    Args:
        probe: One track, or several that are known to be one person.
        gallery: Any tracks. Those of the probe's camera are passed over, and under `clock` so are
            those of other times, unless they continue a candidate across a join between clips.
        rivals: The other tracks of the probe's camera, if known. They explain candidates away, show
            the camera's colour cast, and may continue the probe across a join.
    """
    if not cues or set(cues) - set(CUES):
        raise ValueError(f"cues must be one or more of {', '.join(CUES)}")
    parts = [probe] if isinstance(probe, Placed) else list(probe)
    calibration = calibration or Calibration.of(parts[0].signature.version)
    query = Query(Gallery.of(gallery), Gallery.of(rivals), align, cues, calibration, max(top_k, _SHORTLIST))
    candidates = np.any([query.eligible(part) for part in parts], axis=0)
    if not candidates.any():
        when = " at the same time as the probe" if query.by_clock else " to compare"
        return Ranking("too_little_evidence", f"No other camera has anyone{when}.", [])

    if align != "start":
        parts += _continuations(parts, query.rivals)
    found, correction_s = query.nearest(parts, candidates)
    probability, free = query.probabilities(parts, found, correction_s)
    support = query.support(found)
    in_step = query.in_step(found) & (found.overlap_s >= _LEAST_OVERLAP_S)  # appearance cannot carry a match
    decisions = [_decide(*each) for each in zip(probability.tolist(), in_step.tolist(), strict=True)]

    shrunk = calibration.shrink(found.distances, found.evidence_s)
    fused = calibration.fuse(found.distances, found.evidence_s, cues) - np.log(free) / calibration.motion.gain
    offset_s = correction_s if align == "clock" else found.shift_s
    matches = [
        Match(
            index=int(found.index[row]),
            decision=decisions[row],
            probability=float(probability[row]),
            distance=float(fused[row]),
            distances={
                cue: float(shrunk[row, at]) if found.evidence_s[row, at] else None
                for at, cue in enumerate(CUES)
            },
            support=dict(zip(CUES, support[row].tolist(), strict=True)),
            offset_s=float(offset_s[row]) if is_timed(cues) else 0.0,
            start_s=parts[0].start_s + (float(correction_s[row]) if is_timed(cues) else 0.0),
            overlap_s=float(found.overlap_s[row]),
        )
        for row in np.argsort(fused, kind="stable")[:top_k].tolist()
    ]
    if "match" in decisions:
        return Ranking("match", None, matches)
    if reason := _shortfall(found, query):
        return Ranking("too_little_evidence", reason, matches)
    return Ranking("uncertain" if "uncertain" in decisions else "no_match", None, matches)


def _decide(probability: float, in_step: bool) -> Decision:
    if probability >= MATCH_PROBABILITY and in_step:
        return "match"
    return "uncertain" if probability >= UNCERTAIN_PROBABILITY else "no_match"


def _continuations(parts: list[Placed], rivals: Gallery) -> list[Placed]:
    """The rivals that are the probe's person in the clips before and after."""
    own = {id(part.signature) for part in parts}
    others = [rival for rival in rivals.tracks if id(rival.signature) not in own]
    labels = chains((*parts, *others))
    return [others[at] for at in np.flatnonzero(np.isin(labels[len(parts) :], labels[: len(parts)]))]


def _shortfall(found: Comparison, query: Query) -> str | None:
    """Why no candidate was seen well enough to say that the probe is absent, if that is so."""
    enough = found.evidence_s >= [_LEAST_EVIDENCE * scale.prior_s for scale in query.calibration.scales]
    if not is_timed(query.cues):
        return None if enough.any() else "The probe's appearance could not be made out well enough."
    if found.overlap_s.max() < _LEAST_OVERLAP_S:
        return f"The probe is seen together with a candidate for {found.overlap_s.max():.1f} s at most."
    return None if enough[:, TIMED].any() else "Too little of the body or its motion could be made out."
