"""The worker processes of `crossview serve`. One that dies is started again."""

import logging
import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from app.settings import Settings
from crossview.errors import DeviceError, ModelError

_CANNOT_START = 3  # an exit status
_RESTART_S = 1
_STOP_S = 45
log = logging.getLogger(__name__)


@contextmanager
def local_workers(settings: Settings, count: int, give_up: Callable[[], None]) -> Iterator[None]:
    """Run workers for the length of the block. `give_up` is called if their models cannot be loaded."""
    processes = [_start(settings) for _ in range(count)]
    stopping = threading.Event()

    def watch() -> None:
        first = set(processes)  # a fault that appears later may pass, and the API is still of use
        while not stopping.wait(_RESTART_S):
            for slot, process in enumerate(processes):
                if process.exitcode == _CANNOT_START and process in first:
                    give_up()
                    return
                if process.exitcode is not None:
                    log.warning("restarting a worker", extra={"exit_status": process.exitcode})
                    processes[slot] = _start(settings)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(_STOP_S)
            process.kill()


def _start(settings: Settings) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=_work, args=(settings,))
    process.start()
    return process


def _work(settings: Settings) -> None:
    from workers.main import run  # only in the child: the API has no use for the models' libraries

    try:
        run(settings)
    except (DeviceError, ModelError) as error:
        log.error("the worker cannot start: %s", error)
        sys.exit(_CANNOT_START)
    except KeyboardInterrupt:
        pass
