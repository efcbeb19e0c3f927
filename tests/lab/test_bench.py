import pytest

from crossview.matching import Calibration, Gallery, Placed, Signature, compare
from lab.bench.galleries import nearest_one_by_one
from lab.bench.measure import Result
from tests.actors import VERSION, Actor


@pytest.mark.parametrize("align", ["start", "search"])
def test_the_plain_peer_measures_the_librarys_distance(align):
    others = Gallery(Actor(seed).seen("b") for seed in range(30))
    for stranger in range(100, 105):  # with no true match, only the same distance picks the same track
        probe = Signature.of(Actor(stranger).track())
        found = compare(Placed(probe, "a", 0), others, align=align)
        fused = Calibration.of(VERSION).fuse(found.distances, found.evidence_s)
        assert nearest_one_by_one(probe, others, align) == fused.argmin()


def test_a_missed_target_is_reported_as_missed():
    assert str(Result("Work", "2 s", "7 s", 3.5, "times", at_least=4)).endswith(
        "| 3.5 times | at least 4 | no |"
    )
    assert str(Result("Work", "", "", 1234.5, "MB", at_most=2000)).endswith("| at most 2000 | yes |")
