import pytest

from lab.servers import wait_until

PATIENCE_S = 180  # some waits are for analysis, on a machine that may be busy
_SHOWN = "videos => videos.map(each => each.readyState > 1 && !each.seeking ? each.currentTime : -1)"


def expect_videos_at(page, *times_s, within_s=0.05):
    """Wait until the page's videos show these times of their clips."""
    wanted = pytest.approx(times_s, abs=within_s)
    wait_until(lambda: page.locator("video").evaluate_all(_SHOWN) == wanted, PATIENCE_S)
