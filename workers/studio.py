"""The part of analysis that runs in a sandbox: it holds the models and opens the video."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from app.logs import configure_logging
from app.settings import Settings
from app.storage import Storage
from crossview.analysis import Analyser, Framing, Span
from crossview.arrays import Floats, Pixels
from crossview.methods import DEFAULT_METHOD, MethodName
from crossview.models import Runtime
from crossview.models.detector import Detector, DetrDetector
from crossview.track import Track


class Studio:
    def __init__(self, settings: Settings) -> None:
        configure_logging(settings.log_level)
        cv2.setNumThreads(settings.threads)
        threadpool_limits(settings.threads)
        self._storage = Storage(settings)
        self._runtime = Runtime(
            settings.device, settings.models_dir, settings.threads, precise=settings.precise
        )
        self._detector_name = settings.detector
        self._analysers: dict[MethodName, Analyser] = {}
        self.load(DEFAULT_METHOD)

    @cached_property
    def _detector(self) -> Detector:
        return DetrDetector(self._detector_name, self._runtime)

    def _detect(self, frames: Sequence[Pixels]) -> list[Floats]:
        """One detector for every method, and none in a process that sees only cropped video."""
        return self._detector(frames)

    def warm(self) -> str:
        """Load the detector too, and name the device."""
        self._detect([np.zeros((90, 160, 3), np.uint8)])
        return str(self._runtime)

    def load(self, method: MethodName) -> None:
        """Load a method's networks. This may download and compile them, so it has no time limit."""
        if method not in self._analysers:
            self._analysers[method] = Analyser(method, self._runtime, self._detect)

    def analyse(self, method: MethodName, video_key: str, span: Span, framing: Framing) -> list[Track]:
        self.load(method)
        with self._storage.open(video_key) as source:
            return self._analysers[method].analyse_piece(source, span, framing)
