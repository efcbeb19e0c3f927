from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy.orm import Session

from app.audit.service import record
from app.jobs import SYNC_CLOCKS, enqueue
from app.keys.tables import Key
from app.problems import Problem
from app.scenes.service import cameras_of, describe_camera
from app.scenes.timeline import first_start, set_clock
from app.sync.schemas import CameraSyncOut, SyncOptions, SyncOut
from app.sync.tables import Sync
from app.tables import Scene
from crossview.matching.clocks import Clock


def request_sync(session: Session, key: Key, scene: Scene, options: SyncOptions) -> Sync:
    """Queue a sync in place of the last one, whose result is dropped if it is still at work."""
    if options.reference not in (None, *(camera.name for camera in cameras_of(session, scene.id))):
        raise Problem(422, "reference: the scene has no such camera.")
    session.execute(sa.delete(Sync).where(Sync.scene_id == scene.id))
    session.add(sync := Sync(scene_id=scene.id, **options.model_dump()))
    session.flush()
    enqueue(session, SYNC_CLOCKS, sync.id, key=scene.id)
    record(session, key, "scene.synced", scene.name, scene.id, **options.model_dump())
    return sync


def get_sync(session: Session, scene: Scene) -> Sync:
    if (sync := session.scalar(sa.select(Sync).where(Sync.scene_id == scene.id))) is None:
        raise Problem(404, "The scene has not been synced.")
    return sync


def describe_sync(session: Session, sync: Sync) -> SyncOut:
    cameras = [
        CameraSyncOut(**dict(describe_camera(session, camera)), **sync.findings.get(camera.name, {}))
        for camera in cameras_of(session, sync.scene_id)
    ]
    return SyncOut(
        status=sync.status, error=sync.error, range_s=sync.range_s, reference=sync.reference, cameras=cameras
    )


def apply_clocks(
    session: Session, sync: Sync, clocks: Mapping[str, Clock], offsets_s: Mapping[str, float]
) -> None:
    """Set the clocks that were found with confidence, and leave the others alone.

    Args:
        clocks: Corrections to each camera's stated time plus its `offsets_s`, with no drift.
    """
    cameras = {camera.name: camera for camera in cameras_of(session, sync.scene_id)}
    sync.status, sync.reference = "ready", next((name for name, c in clocks.items() if c.is_reference), None)
    sync.findings = {
        name: {"confidence": round(clock.confidence, 4), "sources": clock.sources}
        for name, clock in clocks.items()
    }
    if sync.reference is None:
        return
    reference = cameras[sync.reference]
    reference.synced = True
    for name, clock in clocks.items():
        first_at = first_start(session, cameras[name])
        if clock.synced and not clock.is_reference and first_at is not None:
            # What the reference's own clock said at this camera's first frame, and from that the scene time.
            searched_at = first_at + offsets_s[name]
            reference_at = searched_at + clock.correction_s(searched_at) - offsets_s[reference.name]
            offset_s = reference_at - first_at + reference.offset_at(reference_at)
            drift_ppm = clock.drift_ppm + reference.drift_ppm
            set_clock(session, cameras[name], round(offset_s, 4), round(drift_ppm, 2), synced=True)
