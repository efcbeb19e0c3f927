"""The part of analysis that runs in a sandbox: it holds the models and opens the video."""

import cv2
from threadpoolctl import threadpool_limits

from app.logs import configure_logging
from app.settings import Settings
from app.storage import Storage
from app.tables import Framing
from crossview.analysis import Analyser, Span
from crossview.methods import DEFAULT_METHOD, MethodName
from crossview.models import Runtime
from crossview.models.detector import DetrDetector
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
        self._detector = DetrDetector(settings.detector, self._runtime)
        self._analysers: dict[MethodName, Analyser] = {}
        self.load(DEFAULT_METHOD)

    def device(self) -> str:
        return str(self._runtime)

    def load(self, method: MethodName) -> None:
        """Load a method's networks. This may download and compile them, so it has no time limit."""
        if method not in self._analysers:
            self._analysers[method] = Analyser(method, self._runtime, self._detector)

    def analyse(self, method: MethodName, video_key: str, span: Span, framing: Framing) -> list[Track]:
        self.load(method)
        with self._storage.open(video_key) as source:
            return self._analysers[method].analyse_piece(source, span, framing)
