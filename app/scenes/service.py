from typing import get_args

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.health.service import live_workers
from app.keys.access import check_scene, visible_to
from app.keys.tables import Key
from app.problems import Problem
from app.scenes.schemas import CameraOut, SceneOut
from app.scenes.timeline import first_start
from app.schemas import utc
from app.tables import PENDING, Camera, Clip, Scene, Status
from crossview.methods import DEFAULT_METHOD


def find_scene(session: Session, name: str) -> Scene | None:
    return session.scalar(sa.select(Scene).where(Scene.name == name))


def get_scene(session: Session, key: Key, name: str) -> Scene:
    check_scene(key, name)
    if (scene := find_scene(session, name)) is None:
        raise Problem(404, "There is no such scene.")
    return scene


def in_scenes(
    session: Session, key: Key, name: str | None, scene_id: InstrumentedAttribute[str]
) -> sa.ColumnElement[bool]:
    """The condition for a list that covers one named scene, or else all that the key may see."""
    if name is None:
        return visible_to(key, scene_id)
    check_scene(key, name)
    return scene_id == scene.id if (scene := find_scene(session, name)) else sa.false()


def ensure_scene(session: Session, key: Key, name: str) -> Scene:
    check_scene(key, name)
    if (scene := find_scene(session, name)) is None:
        session.add(scene := Scene(name=name, method=DEFAULT_METHOD))
        session.flush()
    return scene


def ensure_camera(session: Session, scene: Scene, name: str) -> Camera:
    camera = session.scalar(sa.select(Camera).where(Camera.scene_id == scene.id, Camera.name == name))
    if camera is None:
        session.add(camera := Camera(scene=scene, name=name))
        session.flush()
    return camera


def cameras_of(session: Session, scene_id: str) -> list[Camera]:
    return list(session.scalars(sa.select(Camera).where(Camera.scene_id == scene_id).order_by(Camera.name)))


def describe_camera(session: Session, camera: Camera) -> CameraOut:
    # The first clip may not be the one that was first when the clock was set.
    first_at = first_start(session, camera) if camera.drift_ppm else None
    offset_s = camera.offset_s if first_at is None else camera.offset_at(first_at)
    return CameraOut(name=camera.name, offset_s=offset_s, drift_ppm=camera.drift_ppm, synced=camera.synced)


def describe_scene(session: Session, scene: Scene) -> SceneOut:
    by_status = (
        sa.select(Clip.status, sa.func.count(), sa.func.sum(Clip.duration_s * (1 - Clip.progress)))
        .where(Clip.scene_id == scene.id, Clip.camera_id.is_not(None))
        .group_by(Clip.status)
    )
    totals = session.execute(by_status).all()
    left_s = [seconds for status, _, seconds in totals if status in PENDING]
    return SceneOut(
        name=scene.name,
        status="processing" if left_s else "ready",
        method=scene.method,
        retention_s=scene.retention_s,
        eta_s=_time_to_analyse(session, sum(left_s)) if left_s else 0,
        clips=dict.fromkeys(get_args(Status), 0) | {status: count for status, count, _ in totals},
        cameras=[describe_camera(session, camera) for camera in cameras_of(session, scene.id)],
        created_at=utc(scene.created_at),
    )


def _time_to_analyse(session: Session, video_s: float) -> float | None:
    speed = sum(worker.speed or 0 for worker in live_workers(session))
    return round(video_s / speed, 1) if speed else None
