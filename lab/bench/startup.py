"""How long a user waits before any work is done."""

import subprocess
from collections.abc import Iterator
from functools import partial

from lab.bench.measure import Result, Setup, seconds_of
from lab.servers import COMMAND


def startup(setup: Setup) -> Iterator[Result]:
    for words in (["--help"], ["upload", "--help"]):
        command = [*COMMAND, *words]
        best_s = min(seconds_of(partial(subprocess.check_output, command)) for _ in range(3))
        yield Result(f"`crossview {' '.join(words)}`", "", "", best_s, "s")
    with setup.service() as service:
        service.stop()
        yield Result("A warm `crossview serve`, until `/readyz`", "", "", seconds_of(service.start), "s")
