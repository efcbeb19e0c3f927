import os
import time

import pytest

from app.sandbox import CrashError, HangError, Sandbox
from crossview.errors import VideoError
from crossview.video import inspect
from workers.failures import ClipError, attempt


@pytest.fixture
def sandbox():
    """Its state is its process id, which every function called in it gets first."""
    sandbox = Sandbox(os.getpid)
    yield sandbox
    sandbox.close()


def test_a_crash_or_a_hang_ends_only_that_call(sandbox):
    first = sandbox.call(None, int)
    assert sandbox.call(None, int) == first != os.getpid()

    with pytest.raises(CrashError):
        sandbox.call(None, os.kill, 9)
    second = sandbox.call(None, int)
    with pytest.raises(HangError):
        sandbox.call(0.2, time.sleep)
    assert len({first, second, sandbox.call(None, int)}) == 3


def test_a_death_between_calls_is_not_blamed_on_the_next(sandbox):
    os.kill(pid := sandbox.call(None, int), 9)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert sandbox.call(None, int) != pid


def test_errors_cross_over(tmp_path):
    (tmp_path / "empty.mp4").touch()
    sandbox = Sandbox((tmp_path / "empty.mp4").resolve)
    with pytest.raises(VideoError, match="empty"):
        sandbox.call(None, inspect)
    with pytest.raises(RuntimeError, match="TypeError"):
        sandbox.call(None, len)
    sandbox.close()


def test_work_fails_after_three_crashes_but_not_after_two():
    def crashing(times):
        outcomes = [CrashError()] * times

        def work():
            if outcomes:
                raise outcomes.pop()
            return "done"

        return work

    assert attempt(crashing(2)) == "done"
    with pytest.raises(ClipError, match="crashed on this file 3 times"):
        attempt(crashing(3))
