import sqlalchemy as sa
from fastapi import APIRouter

from app.audit.service import record
from app.clips.analysis import analyse_outdated
from app.clips.erasure import erase_scene
from app.keys.access import Admin, Reader, Uploader, has_scope, visible_to
from app.paging import Page, Paging
from app.problems import Problem
from app.scenes import service as scenes
from app.scenes.schemas import CameraOut, ClockChange, SceneChange, SceneOut
from app.scenes.timeline import set_clock
from app.schemas import Name, SceneName
from app.service import ServiceDep
from app.tables import Scene

router = APIRouter(tags=["scenes"])


@router.get("/scenes")
def list_scenes(key: Reader, service: ServiceDep, paging: Paging) -> Page[SceneOut]:
    with service.db.read() as session:
        rows, next_page = paging.fetch(session, sa.select(Scene).where(visible_to(key, Scene.id)), Scene.id)
        return Page(items=[scenes.describe_scene(session, scene) for scene in rows], next=next_page)


@router.get("/scenes/{scene}")
def get_scene(scene: str, key: Reader, service: ServiceDep) -> SceneOut:
    with service.db.read() as session:
        return scenes.describe_scene(session, scenes.get_scene(session, key, scene))


@router.put("/scenes/{scene}")
def put_scene(scene: SceneName, change: SceneChange, key: Uploader, service: ServiceDep) -> SceneOut:
    """Make a scene or change it. `retention_s` deletes footage, so it needs the scope `admin`."""
    changes = change.model_dump(exclude_unset=True)
    if "retention_s" in changes and not has_scope(key, "admin"):
        raise Problem(403, "Setting retention_s needs a key with the scope admin.")
    with service.db.write() as session:
        row = scenes.ensure_scene(session, key, scene)
        row.method = change.method or row.method
        row.retention_s = changes.get("retention_s", row.retention_s)
        analyse_outdated(session, row)
        record(session, key, "scene.changed", row.name, row.id, **changes)
        return scenes.describe_scene(session, row)


@router.delete("/scenes/{scene}", status_code=204)
def delete_scene(scene: str, key: Admin, service: ServiceDep) -> None:
    """Erase a scene with its clips, probes, identifications and events. Refused if a clip is on hold."""
    erase_scene(service.db, key, scene)


@router.put("/scenes/{scene}/cameras/{camera:path}")
def put_camera(
    scene: SceneName, camera: Name, change: ClockChange, key: Uploader, service: ServiceDep
) -> CameraOut:
    """Set a camera's clock by hand. Nothing is analysed again."""
    with service.db.write() as session:
        row = scenes.ensure_camera(session, scenes.ensure_scene(session, key, scene), camera)
        if changes := change.model_dump(exclude_none=True):
            wanted = scenes.describe_camera(session, row).model_copy(update=changes)
            set_clock(session, row, wanted.offset_s, wanted.drift_ppm, synced=True)
            record(session, key, "camera.changed", scene, row.id, camera=camera, **changes)
        return scenes.describe_camera(session, row)
