"""Finding a scene's clock offsets."""

import logging
from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.jobs import SYNC_CLOCKS, enqueue
from app.problems import is_outage
from app.scenes.service import cameras_of, describe_camera
from app.sync.service import apply_clocks
from app.sync.tables import Sync
from app.tables import PENDING, Clip, Scene
from app.tracks.index import find_tracks, get_tracks
from crossview.arrays import Floats
from crossview.matching import Placed
from crossview.matching.clocks import synchronize
from crossview.matching.offsets import SOUND_RATE_HZ, Sound
from crossview.methods import VERSIONS
from workers.decoding import read_sound
from workers.failures import ClipError, attempt
from workers.worker import Worker

_LONGEST_SOUND_S = 300  # decoded at once
log = logging.getLogger(__name__)


def sync_clocks(worker: Worker, sync_id: str) -> None:
    with worker.db.write() as session:
        if (sync := session.get(Sync, sync_id)) is None or sync.status not in PENDING:
            return
        earlier = (
            Clip.scene_id == sync.scene_id,
            Clip.camera_id.is_not(None),
            Clip.created_at <= sync.created_at,
        )
        if session.scalar(sa.select(sa.exists().where(*earlier, Clip.status.in_(PENDING)))):
            enqueue(session, SYNC_CLOCKS, sync_id, key=sync.scene_id, delay_s=1)
            return
        sync.status = "processing"
    try:
        _sync(worker, sync)
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("a sync failed", extra={"scene_id": sync.scene_id})
        with worker.db.write() as session:
            failed = sa.update(Sync).where(Sync.id == sync_id).values(status="failed")
            session.execute(failed.values(error="An unexpected error. The worker's log has it."))


def _sync(worker: Worker, sync: Sync) -> None:
    with worker.db.read() as session:
        if (scene := session.get(Scene, sync.scene_id)) is None:
            return
        footage = StoredFootage(worker, session, scene)
        # A clock that was set before, by hand or by a sync, is the better one to keep.
        cameras = sorted(cameras_of(session, scene.id), key=lambda camera: (not camera.synced, camera.id))
    clocks = synchronize(footage, [camera.name for camera in cameras], sync.range_s, sync.reference)
    with worker.db.write() as session:
        if current := session.get(Sync, sync.id):
            apply_clocks(session, current, clocks, footage.offsets_s)


class StoredFootage:
    """A scene as `crossview.matching.clocks.Footage`, with each camera's offset and none of its drift."""

    def __init__(self, worker: Worker, session: Session, scene: Scene) -> None:
        self._worker = worker
        self.offsets_s = {c.name: describe_camera(session, c).offset_s for c in cameras_of(session, scene.id)}
        self._clips: dict[str, list[tuple[float, Clip]]] = {camera: [] for camera in self.offsets_s}
        starts_s = {}
        for clip in session.scalars(sa.select(Clip).filter_by(scene_id=scene.id, status="ready")):
            if clip.camera:
                starts_s[clip.id] = clip.start_at + self.offsets_s[clip.camera.name]
                self._clips[clip.camera.name].append((starts_s[clip.id], clip))
        stored = find_tracks(session, scene.id, VERSIONS[scene.method])
        self._tracks = {
            camera: [
                each._replace(placed_at=starts_s[each.clip_id]) for each in stored if each.camera == camera
            ]
            for camera in self.offsets_s
        }

    def recorded(self, camera: str) -> Floats:
        return np.reshape([(at_s, at_s + clip.duration_s) for at_s, clip in self._clips[camera]], (-1, 2))

    def peopled(self, camera: str) -> Floats:
        return np.reshape([each.span for each in self._tracks[camera]], (-1, 2))

    def tracks(self, camera: str, from_s: float, to_s: float) -> list[Placed]:
        near = {e.track_id: e for e in self._tracks[camera] if e.span[0] < to_s and e.span[1] > from_s}
        with self._worker.db.read() as session:
            undeleted = [near[each.track_id] for each in get_tracks(session, near)]
            return self._worker.cache.placed(session, undeleted)

    def sounds(self, camera: str, from_s: float, to_s: float) -> Iterator[Sound]:
        for at_s, clip in self._clips[camera]:
            end_s = min(to_s - at_s, clip.duration_s) if clip.has_audio else 0
            for start_s in np.arange(max(from_s - at_s, 0), end_s, _LONGEST_SOUND_S).tolist():
                yield Sound(at_s + start_s, self._hear(clip, start_s, min(start_s + _LONGEST_SOUND_S, end_s)))

    def _hear(self, clip: Clip, start_s: float, end_s: float) -> Floats:
        decoder, limit_s = self._worker.decoder, self._worker.settings.decoder_timeout_s
        try:
            return attempt(
                lambda: decoder.call(limit_s, read_sound, clip.video_key, SOUND_RATE_HZ, start_s, end_s)
            )
        except ClipError as error:  # motion may still place the camera
            log.warning("a clip's sound could not be read: %s", error, extra={"clip_id": clip.id})
            return np.zeros(0, np.float32)
