"""Telling a video's own faults, which fail it, from outages, which are waited out."""

import logging
from collections.abc import Callable
from typing import TypeVar

from app.problems import is_outage
from app.sandbox import CrashError, HangError
from crossview.errors import DeviceError, ModelError, VideoError

Result = TypeVar("Result")

_CRASHES = 3  # one may be the machine's doing, such as a kill for memory
log = logging.getLogger(__name__)


class ClipError(Exception):
    """The work on a clip cannot succeed. The message is for the user."""


def attempt(work: Callable[[], Result]) -> Result:
    """Do work on one clip. Anything that goes wrong, but for an outage, is raised as a ClipError."""
    for _ in range(_CRASHES):
        try:
            return work()
        except CrashError:
            log.warning("a decoder crashed")
        except (VideoError, HangError, ModelError, DeviceError) as error:
            raise ClipError(str(error)) from None
        except FileNotFoundError:
            raise ClipError("the video is missing from storage") from None
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("work on a clip failed")
            raise ClipError("an unexpected error; the worker's log has it") from None
    raise ClipError(f"the decoder crashed on this file {_CRASHES} times")
