"""Comparing tracks: who is who across cameras, and how the cameras' clocks differ."""

from crossview.matching.alignment import Align
from crossview.matching.calibration import CUES, Calibration, Cue, CueScale
from crossview.matching.comparison import Comparison, compare
from crossview.matching.gallery import Gallery
from crossview.matching.people import find_people
from crossview.matching.ranking import Decision, Match, Outcome, Ranking, rank
from crossview.matching.signature import Placed, Signature

__all__ = [
    "CUES",
    "Align",
    "Calibration",
    "Comparison",
    "Cue",
    "CueScale",
    "Decision",
    "Gallery",
    "Match",
    "Outcome",
    "Placed",
    "Ranking",
    "Signature",
    "compare",
    "find_people",
    "rank",
]
