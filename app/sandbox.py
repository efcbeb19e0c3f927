"""A child process for whatever opens an uploaded file. Native code that hangs or crashes ends only there."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from app.faults import StorageError, is_out_of_space
from crossview.errors import DeviceError, ModelError, VideoError

State = TypeVar("State")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_EXPECTED = (VideoError, DeviceError, ModelError, StorageError, FileNotFoundError)


class CrashError(Exception):
    """The process died during the call."""


class HangError(Exception):
    """The call ran out of time, and the process was killed."""


class Sandbox(Generic[State]):
    """Runs one call at a time, and starts again after a failure.

    Args:
        setup: Runs once in each new process. What it returns is the first argument of every call.
        niceness: How readily the process yields the CPU to others.
    """

    def __init__(self, setup: Callable[[], State], niceness: int = 0) -> None:
        self._setup, self._niceness = setup, niceness
        self._turn = threading.Lock()
        self._process: BaseProcess | None = None

    def call(
        self,
        timeout_s: float | None,
        function: Callable[Concatenate[State, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call a module's function in the process. The time to start the process does not count."""
        with self._turn:
            self.start()
            result: Result = self._ask((function, args, kwargs), timeout_s)
            return result

    def close(self) -> None:
        if process := self._process:
            process.kill()
            process.join()

    def start(self) -> None:
        """Start the process and run its setup, unless it is running."""
        if self._process and self._process.is_alive():
            return
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._niceness), daemon=True)
        with theirs:
            self._process.start()
        try:
            self._ask(self._setup, None)
        except Exception:
            self.close()
            raise

    def _ask(self, message: object, timeout_s: float | None) -> Any:
        try:
            self._pipe.send(message)
            if not self._pipe.poll(timeout_s):
                self.close()
                raise HangError(f"the decoder made no progress for {timeout_s:g} s")
            result, error = self._pipe.recv()
        except (EOFError, OSError):
            self.close()
            raise CrashError("the decoder crashed") from None
        if error:
            raise error
        return result


def _serve(pipe: Connection, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but the parent drains first
    os.nice(niceness)
    when_orphaned(lambda: os._exit(1))
    state, error = _attempt(pipe.recv())
    pipe.send((None, error))
    while True:
        try:
            function, args, kwargs = pipe.recv()
        except EOFError:
            return
        pipe.send(_attempt(function, state, *args, **kwargs))


def _attempt(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, Exception | None]:
    try:
        return function(*args, **kwargs), None
    except Exception as error:
        if isinstance(error, _EXPECTED) or is_out_of_space(error):
            return None, error
        return None, RuntimeError(traceback.format_exc())  # not every exception can be pickled


def when_orphaned(act: Callable[[], object]) -> None:
    """In a child process, act when the parent is gone, however it went."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            act()

    threading.Thread(target=watch, daemon=True).start()
