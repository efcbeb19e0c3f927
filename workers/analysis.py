"""Analysing a clip or a probe, a piece to a job. Any job can be run again, on any worker."""

import time
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import sqlalchemy as sa
from safetensors.numpy import load, save
from sqlalchemy.orm import Session

from app.clips.analysis import analyse_again, mark_failed, mark_ready, queue_analysis
from app.tables import PENDING, Clip, Piece
from crossview.analysis import Span, pieces, stitch
from crossview.errors import VideoError
from crossview.methods import VERSIONS
from crossview.track import Track
from workers.failures import ClipError, attempt
from workers.studio import Studio
from workers.worker import Worker

_BATCH = 200
_FAN_OUT = 64  # pieces that one piece queues: all of a day's at once would hold up other writers


def analyse(worker: Worker, clip_id: str, run: int, index: int) -> None:
    """Analyse one piece. Early ones queue the later ones, and whichever ends last stores the tracks."""
    if (clip := _begin(worker, clip_id, run, index)) is None:
        return
    try:
        attempt(lambda: _work(worker, clip, index))
    except ClipError as error:
        with worker.db.write() as session:
            if current := _current(session, clip_id, run):
                mark_failed(session, current, str(error))


def queue_clips(worker: Worker, scene_id: str) -> None:
    """Give a job to each of a scene's queued clips, in transactions short enough not to hold others up."""
    waiting = sa.select(Clip).where(Clip.scene_id == scene_id, Clip.status == "queued").order_by(Clip.id)
    last_id = ""
    while True:
        with worker.db.write() as session:
            if not (clips := session.scalars(waiting.where(Clip.id > last_id).limit(_BATCH)).all()):
                return
            for clip in clips:
                queue_analysis(session, clip)
            last_id = clips[-1].id
        worker.db.give_way()


def _current(session: Session, clip_id: str, run: int) -> Clip | None:
    """The clip, unless it was deleted, finished or begun again. Every write asks first."""
    clip = session.get(Clip, clip_id)
    return clip if clip and clip.run == run and clip.status in PENDING else None


def _begin(worker: Worker, clip_id: str, run: int, index: int) -> Clip | None:
    with worker.db.write() as session:
        if (clip := _current(session, clip_id, run)) is None:
            return None
        if clip.version != VERSIONS[clip.scene.method]:  # the software or the scene's method has changed
            analyse_again(session, clip)
            return None
        clip.status, count = "processing", len(pieces(clip.duration_s, clip.framing))
        for later in range(count)[_FAN_OUT * index + 1 :][:_FAN_OUT]:
            queue_analysis(session, clip, later)
        return clip


def _work(worker: Worker, clip: Clip, index: int) -> None:
    spans = pieces(clip.duration_s, clip.framing)
    if len(spans) == 1:
        _finish(worker, clip, [_analyse_span(worker, clip, spans[0])])
    elif _advance(worker, clip, spans, index):
        _finish(worker, clip, _stored_pieces(worker, clip))


def _analyse_span(worker: Worker, clip: Clip, span: Span) -> list[Track]:
    sandbox, method = worker.clips if clip.camera else worker.probes, clip.scene.method
    sandbox.call(None, Studio.load, method)
    began = time.monotonic()
    limit_s = worker.settings.decoder_timeout_s
    tracks = sandbox.call(limit_s, Studio.analyse, method, clip.video_key, span, clip.framing)
    if clip.camera:
        speed = (span[1] - span[0]) / (time.monotonic() - began)
        worker.speed = 1 / (0.7 / (worker.speed or speed) + 0.3 / speed)
    if (crowd := most_at_once(tracks)) > (limit := worker.settings.max_people_per_frame):
        raise VideoError(f"{crowd} people are in view at once, and the limit is {limit}")
    return tracks


def most_at_once(tracks: Sequence[Track]) -> int:
    """The most people in any one frame."""
    times_s = np.concatenate([np.empty(0), *(track.times_s for track in tracks)])
    return int(np.unique(times_s, return_counts=True)[1].max(initial=0))


def _advance(worker: Worker, clip: Clip, spans: Sequence[Span], index: int) -> bool:
    """Store a piece unless it is there, and say whether they all are."""
    with worker.db.read() as session:
        done = session.get(Piece, (clip.id, index)) is not None
    packed = None if done else _pack(_analyse_span(worker, clip, spans[index]))
    with worker.db.write() as session:
        if (current := _current(session, clip.id, clip.run)) is None:
            return False
        if packed:
            session.merge(Piece(clip_id=clip.id, index=index, tracks=packed))
        count = session.scalars(sa.select(sa.func.count()).where(Piece.clip_id == clip.id)).one()
        current.progress = min(count / len(spans), 0.99)
        return count == len(spans)


def _stored_pieces(worker: Worker, clip: Clip) -> Iterator[list[Track]]:
    in_order = sa.select(Piece.tracks).where(Piece.clip_id == clip.id).order_by(Piece.index)
    with worker.db.read() as session:
        yield from map(_unpack, session.scalars(in_order.execution_options(yield_per=1)))


def _finish(worker: Worker, clip: Clip, parts: Iterable[list[Track]]) -> None:
    tracks = stitch(parts, clip.framing)
    with worker.db.write() as session:
        if current := _current(session, clip.id, clip.run):
            mark_ready(session, current, tracks)


def _pack(tracks: Sequence[Track]) -> bytes:
    return save({str(at): np.frombuffer(track.to_bytes(), np.uint8) for at, track in enumerate(tracks)})


def _unpack(packed: bytes) -> list[Track]:
    stored = load(packed)
    return [Track.from_bytes(stored[str(at)].tobytes()) for at in range(len(stored))]
