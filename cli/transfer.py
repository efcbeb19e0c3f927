"""Getting parts to the service, and waiting for their analysis. A bad file fails alone."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from cli.client import UNFINISHED, Client, Json, ServiceError, given, path
from cli.output import meter, printable, remark
from cli.timeline import Part, Recording
from cli.tus import CHUNK_BYTES, send_resumably
from crossview.errors import VideoError

_FAULTS_OF_ONE_FILE = (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_POLLS_A_ROUND = 8


def read_recordings(videos: Mapping[str, Sequence[Path]]) -> tuple[dict[str, list[Recording]], list[Json]]:
    """Each camera's readable files, and a failure for each of the others."""
    from crossview.video import inspect  # slow to import, and a plain upload does without

    cameras: dict[str, list[Recording]] = {}
    failures = []
    for camera, files in videos.items():
        for video in files:
            try:
                info = inspect(video)
            except (VideoError, OSError) as error:
                failures.append(_failure(Part(video, camera), error))
            else:
                recording = Recording(video, info.start, timedelta(seconds=info.duration_s))
                cameras.setdefault(camera, []).append(recording)
    return cameras, failures


def send_all(client: Client, parts: Sequence[Part], scene: str, framing: str) -> list[Json]:
    """A clip for each part, with its `file`. They go in order, which is how untagged files are placed."""
    clips, sent = [], 0.0
    weights = [_weight(part) for part in parts]
    with meter("Uploading", sum(weights)) as advance_to:
        for part, weight in zip(parts, weights, strict=True):

            def progress(share: float, before: float = sent, weight: float = weight) -> None:
                advance_to(before + share * weight)

            try:
                clips.append({"file": str(part.video)} | _send(client, part, scene, framing, progress))
            except (VideoError, OSError, ServiceError) as error:
                if isinstance(error, ServiceError) and error.status not in _FAULTS_OF_ONE_FILE:
                    raise
                clips.append(_failure(part, error))
            advance_to(sent := sent + weight)
    return clips


def _weight(part: Part) -> int:
    return part.video.stat().st_size if part.video.exists() else 0


def _failure(part: Part, error: Exception) -> Json:
    remark(f"{part.video}: {error}")
    return {"file": str(part.video), "camera": part.camera, "status": "failed", "error": str(error)}


def _send(client: Client, part: Part, scene: str, framing: str, progress: Callable[[float], None]) -> Json:
    with TemporaryDirectory(prefix="crossview-") as scratch:
        video, start = part.video, part.start
        if part.cut_s and start:
            from crossview.video import preview

            video = Path(scratch, "span.mp4")
            start += timedelta(seconds=preview(part.video, video, *part.cut_s))
        name = printable(part.video.name)
        fields = given(scene=scene, camera=part.camera, framing=framing, start=start and start.isoformat())
        with video.open("rb") as file:
            if video.stat().st_size <= CHUNK_BYTES:
                return client.post("/clips", data=fields, files={"file": (name, file)})
            # A cut is made anew in each run, so only its bytes can tell whether it is the same.
            edition = hashlib.file_digest(file, "sha256").hexdigest() if part.cut_s else _edition(video)
        return send_resumably(client, video, fields | {"filename": name}, edition, progress)


def _edition(video: Path) -> str:
    return f"{video.resolve()} {video.stat().st_mtime_ns}"


def await_analysis(client: Client, clips: Sequence[Json]) -> None:
    """Bring the clips up to date until none is unfinished, asking after only a few in each round."""
    waiting = deque(clip for clip in clips if clip["status"] in UNFINISHED)
    awaited = list(waiting)
    with meter("Analysing", sum(clip["duration_s"] for clip in awaited)) as advance_to:
        pause_s = 0.1
        while waiting:
            time.sleep(pause_s)
            unfinished: list[Json] = []
            while waiting and len(unfinished) < _POLLS_A_ROUND:
                clip = waiting.popleft()
                clip.update(client.get(path("clips", clip["id"])))
                if clip["status"] in UNFINISHED:
                    unfinished.append(clip)
                elif clip["status"] == "failed":
                    remark(f"{clip['file']}: {clip['error']}")
            waiting.extend(unfinished)
            advance_to(sum(clip["duration_s"] * clip["progress"] for clip in awaited))
            pause_s = min(1.2 * pause_s, 1)
