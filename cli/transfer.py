"""Getting parts to the service, and waiting for their analysis. A bad file fails alone."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from app.schemas import SceneName
from cli.client import UNFINISHED, Client, Json, ServiceError, given, path
from cli.errors import CommandError
from cli.output import meter, printable, remark
from cli.timeline import Bound, Part, Recording, plan
from cli.tus import CHUNK_BYTES, send_resumably
from crossview.errors import VideoError
from crossview.video import inspect, preview

_FAULTS_OF_ONE_FILE = (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_POLLS_A_ROUND = 8


def check_scene_name(scene: str) -> None:
    """The service would refuse it too, but once for each file, and only after the file had been sent."""
    try:
        TypeAdapter(SceneName).validate_python(scene)
    except ValidationError as error:
        raise CommandError(f"--scene: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error


def choose_parts(
    videos: Mapping[str, Sequence[Path]], start: datetime | None, since: Bound, until: Bound
) -> tuple[list[Part], list[Json]]:
    """What to send, and a failure for each file that had to be read for this and could not be."""
    wholes = [Part(video, camera) for camera, files in videos.items() for video in files]
    if start is None and since is None and until is None:
        return wholes, []
    cameras: dict[str, list[Recording]] = defaultdict(list)
    failures = []
    for whole in wholes:
        try:
            info = inspect(whole.video)
        except (VideoError, OSError) as error:
            failures.append(_failure(whole, error))
        else:
            cameras[whole.camera].append(
                Recording(whole.video, info.start, timedelta(seconds=info.duration_s))
            )
    return plan(cameras, start, since, until) if cameras else [], failures


def send_all(client: Client, parts: Sequence[Part], scene: str, framing: str) -> list[Json]:
    """A clip for each part, with its `file`. They go in order, which is how untagged files are placed."""
    clips, sent = [], 0.0
    weights = [_weight(part) for part in parts]
    with meter("Uploading", sum(weights)) as advance_to:
        for part, weight in zip(parts, weights, strict=True):

            def progress(share: float, before: float = sent, weight: float = weight) -> None:
                advance_to(before + share * weight)

            try:
                clip = _send(client, part, scene, framing, progress)
                if clip["status"] == "failed":  # in an earlier run, perhaps for a cause that is now mended
                    clip = client.post(path("clips", clip["id"], "retry"))
                clips.append({"file": str(part.video)} | clip)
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
            video = Path(scratch, "span.mp4")
            start += timedelta(seconds=preview(part.video, video, *part.cut_s))
        name, camera = printable(part.video.name), printable(part.camera)
        fields = given(scene=scene, camera=camera, framing=framing, start=start and start.isoformat())
        if video.stat().st_size <= CHUNK_BYTES:
            return client.post("/clips", data=fields, files={"file": (name, video.read_bytes())})
        inspect(video)  # the service could refuse it only after the last byte
        return send_resumably(client, video, fields | {"filename": name}, _edition(part, video), progress)


def _edition(part: Part, video: Path) -> str:
    if not part.cut_s:
        return f"{video.resolve()} {video.stat().st_mtime_ns}"
    with video.open("rb") as file:  # a cut is made anew in each run, so only its bytes can tell
        return hashlib.file_digest(file, "sha256").hexdigest()


def await_analysis(client: Client, clips: Sequence[Json]) -> None:
    """Bring the clips up to date until none is unfinished, asking after only a few in each round."""
    waiting = deque(clip for clip in clips if clip["status"] in UNFINISHED)
    awaited = list(waiting)
    with meter("Analysing", sum(clip["duration_s"] for clip in awaited)) as advance_to:
        pauses = client.pauses()
        while waiting:
            next(pauses)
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
