"""Making the copy of a clip that a browser plays."""

from app.clips.erasure import erase_folder
from app.tables import Clip, folder_of
from workers.decoding import write_preview
from workers.failures import ClipError, attempt
from workers.worker import Worker

_SLOWEST_ENCODING = 10  # seconds for a second of video


def make_preview(worker: Worker, clip_id: str) -> None:
    with worker.db.read() as session:
        clip = session.get(Clip, clip_id)
    error = _make(worker, clip) if clip and clip.preview == "queued" else None
    with worker.db.write() as session:
        if (clip := session.get(Clip, clip_id)) is None:
            erase_folder(session, folder_of(clip_id))  # the preview may have landed after the erasure
        elif clip.preview == "queued":
            clip.preview, clip.preview_error = "failed" if error else "ready", error


def _make(worker: Worker, clip: Clip) -> str | None:
    limit_s = worker.settings.decoder_timeout_s + _SLOWEST_ENCODING * clip.duration_s
    with worker.spool.new_file() as path:
        try:
            attempt(lambda: worker.previews.call(limit_s, write_preview, clip.video_key, path))
        except ClipError as error:
            return str(error)
        worker.storage.put(clip.preview_key, path)
    return None
