import pytest

from lab.faults.run import run_faults
from tests.running import SAMPLES


@pytest.mark.parametrize(("set_up", "kinds"), [("sqlite", 4), ("postgres", 5)])
def test_nothing_is_lost_through_one_fault_of_each_kind(program, set_up, kinds):
    if set_up == "postgres":
        program("postgres")
        program("weed")
    video = min((SAMPLES / "pairs").glob("*.mp4"))
    tally, complaints = run_faults(set_up, video, clips=5 * kinds, batch=5, outage_s=2, seed=0)
    assert not complaints
    assert (tally["clips acknowledged"], tally["storage away"], tally["API killed"]) == (5 * kinds, 1, 1)
