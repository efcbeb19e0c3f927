"""Weighing a gallery against a probe: pooled evidence, then the probability of each candidate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossview.arrays import Bools, Floats, Ints
from crossview.matching.alignment import CLOCK_TOLERANCE_S, Align
from crossview.matching.calibration import APPEARANCE, TIMED, Calibration, Cue
from crossview.matching.comparison import Comparison, colour_cast, compare, is_timed
from crossview.matching.gallery import Gallery
from crossview.matching.probability import HANDOVER_S, crowd_of, odds_of, overlaps, posterior, unclaimed
from crossview.matching.signature import STEP_S, Placed
from crossview.vectors import ratio

_SAME_PLACEMENT_S = 2 * CLOCK_TOLERANCE_S + STEP_S
_NOTABLE_ODDS = 0.02  # below these odds, what rivals say of a candidate changes no decision
_MOST_RIVALS = 128
_OPEN_PROBABILITIES = 0.1, 0.99  # between these a candidate needs a witness, and from the first it can be one
_WITNESS_SHARE = 0.5  # a witness is judged on the same pictures of the probe and the candidate over again
# The prior odds that a candidate is the probe's person at another time rather than at this one.
_DECOY_ODDS = {"clock": 0.1, "search": 1.0, "start": 1.0}


@dataclass(frozen=True)
class Query:
    """What stays fixed while one probe is answered."""

    gallery: Gallery
    rivals: Gallery
    align: Align
    cues: Collection[Cue]
    calibration: Calibration
    shortlist: int

    @property
    def by_clock(self) -> bool:
        return self.align == "clock" and is_timed(self.cues)

    def eligible(self, track: Placed) -> Bools:
        """[N] which of the gallery a track can be compared with."""
        elsewhere = self.gallery.elsewhere(track.camera)
        return elsewhere & (self.gallery.shared_s(track) >= 0) if self.by_clock else elsewhere

    def support(self, found: Comparison) -> Floats:
        """[N, 3] each cue's log-likelihood ratio."""
        return self.calibration.support(found.distances, found.evidence_s)

    def in_step(self, found: Comparison) -> Bools:
        """[N] whether motion and pose speak for each by themselves."""
        return np.asarray(self.support(found)[:, TIMED].sum(1) > found.toll)

    def nearest(self, parts: Sequence[Placed], candidates: Bools) -> tuple[Comparison, Floats]:
        """The shortlist, nearest first, and the correction to the probe's clock that each implies.

        A candidate's evidence is pooled over the probe's parts and over the tracks that continue the
        candidate, as far as they agree on that correction.
        """
        each = [self._compare(part, np.flatnonzero(self.eligible(part)), self.rivals) for part in parts]
        found = Comparison.concatenate(each)
        stated_s = np.repeat([part.start_s for part in parts], [len(one.index) for one in each])
        correction_s = self.gallery.start_s[found.index] - stated_s + found.shift_s

        strongest = np.argsort(-self._log_ratio(found), kind="stable")
        strongest = strongest[candidates[found.index[strongest]]]
        leads = strongest[np.sort(np.unique(found.index[strongest], return_index=True)[1])][: self.shortlist]
        chain = self.gallery.chains[found.index]
        pooled = chain[leads, None] == chain
        if is_timed(self.cues):
            pooled &= np.abs(correction_s[leads, None] - correction_s) <= _SAME_PLACEMENT_S
        evidence_s = pooled @ found.evidence_s
        distances = ratio(pooled @ (found.evidence_s * found.distances), evidence_s)
        # Parts from different cameras may see the same seconds.
        in_view_s = np.bincount(self.gallery.chains, self.gallery.sizes)[chain[leads]] * STEP_S
        overlap_s = np.minimum(pooled @ found.overlap_s, in_view_s)
        shift_s = correction_s[leads] + parts[0].start_s - self.gallery.start_s[found.index[leads]]
        best = replace(
            found[leads], distances=distances, evidence_s=evidence_s, overlap_s=overlap_s, shift_s=shift_s
        )
        order = np.argsort(self.calibration.fuse(distances, evidence_s, self.cues), kind="stable")
        return best[order], correction_s[leads][order]

    def probabilities(
        self, parts: Sequence[Placed], found: Comparison, correction_s: Floats
    ) -> tuple[Floats, Floats]:
        """[N] that each of a shortlist is the probe, and [N] that no rival is it."""
        gallery, index = self.gallery, found.index
        cameras = gallery.cameras[index]
        same_camera = cameras[:, None] == cameras
        shared_s = same_camera * overlaps(gallery.enters_s[index], gallery.leaves_s[index])
        excludes = shared_s > HANDOVER_S
        if self.by_clock or not is_timed(self.cues):
            crowd = crowd_of(shared_s, gallery.sizes[index] * STEP_S)
        else:
            excludes |= same_camera & (np.abs(correction_s[:, None] - correction_s) > _SAME_PLACEMENT_S)
            crowd = np.bincount(gallery.cameras)[cameras].astype(float)

        odds = odds_of(self._log_ratio(found)) / crowd
        looks = odds_of(self.support(found)[:, APPEARANCE])
        decoys = is_timed(self.cues) * _DECOY_ODDS[self.align] * looks / crowd
        contested = odds > _NOTABLE_ODDS * (1 + odds @ excludes)
        free = unclaimed(self._claims(parts, index, contested, excludes, crowd), excludes)
        probability = posterior(odds * free, excludes, decoys * free)
        if self.by_clock:
            odds *= odds_of(self._testimony(found, probability))
            probability = posterior(odds * free, excludes, decoys * free)
        return probability, free

    def _log_ratio(self, found: Comparison) -> Floats:
        return np.asarray(self.support(found).sum(1) - found.toll)

    def _testimony(self, found: Comparison, probability: Floats) -> Floats:
        """[N] the support that each candidate gains from third cameras' tracks that fit it and the probe.

        A witness counts as much as the weaker of its two links, and only if it moves in step with both.
        """
        least, most = _OPEN_PROBABILITIES
        likely, own = (probability >= least) & self.in_step(found), self._log_ratio(found)
        gained = np.zeros(len(probability))
        for row in np.flatnonzero(likely & (probability < most)):
            candidate = self.gallery[found.index[row]]
            witnesses = likely & self.eligible(candidate)[found.index]
            theirs = self._compare(candidate, found.index[witnesses], self.gallery)
            links = np.maximum(np.minimum(own[witnesses], self._log_ratio(theirs)), 0) * self.in_step(theirs)
            gained[row] = probability[witnesses] @ links / max(probability[witnesses].sum(), 1)
        return _WITNESS_SHARE * gained

    def _compare(self, track: Placed, among: Ints, peers: Gallery) -> Comparison:
        """`peers` hold the other tracks of its camera, which show that camera's colour."""
        return compare(
            track,
            self.gallery,
            align=self.align,
            cues=self.cues,
            among=among,
            shortlist=self.shortlist,
            cast=colour_cast(peers, track.camera, self.gallery),
            calibration=self.calibration,
        )

    def _claims(
        self, parts: Sequence[Placed], index: Ints, contested: Bools, excludes: Bools, crowd: Floats
    ) -> Floats:
        """[R, N] the odds that each rival, seen beside the probe and so not the probe, is each candidate."""
        beside_s = np.max([~self.rivals.elsewhere(p.camera) * self.rivals.shared_s(p) for p in parts], 0)
        own = {id(part.signature) for part in parts}
        longest = np.argsort(-beside_s, kind="stable")[: min(np.sum(beside_s > HANDOVER_S), _MOST_RIVALS)]
        rivals = [self.rivals[at] for at in longest if id(self.rivals[at].signature) not in own]
        claims = np.zeros((len(rivals), len(index)))

        def weigh(rival: Placed, odds: Floats, wanted: Bools) -> None:
            wanted = wanted & self.eligible(rival)[index]
            if wanted.any():
                found = self._compare(rival, index[wanted], self.rivals)
                odds[wanted] = odds_of(self._log_ratio(found)) / crowd[wanted]

        for rival, odds in zip(rivals, claims, strict=True):
            weigh(rival, odds, contested)
            # A claim counts only as far as the rival has nobody better.
            weigh(rival, odds, excludes[odds > _NOTABLE_ODDS].any(0) & ~contested)
        return claims
