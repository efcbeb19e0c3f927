from typing import Annotated

from fastapi import APIRouter, Query

from app.dashboard.schemas import Footage, Window
from app.dashboard.service import footage_of, window_of
from app.keys.access import Reader
from app.scenes.service import get_scene
from app.schemas import Moment
from app.service import ServiceDep

router = APIRouter(tags=["scenes"])


@router.get("/scenes/{scene}/footage")
def get_footage(scene: str, key: Reader, service: ServiceDep) -> Footage:
    """When each camera was filming."""
    with service.db.read() as session:
        return footage_of(session, get_scene(session, key, scene))


@router.get("/scenes/{scene}/window")
def get_window(
    scene: str,
    key: Reader,
    service: ServiceDep,
    start: Annotated[Moment, Query(alias="from", examples=["2026-05-01T12:00:00Z"])],
    length_s: Annotated[float, Query(gt=0, le=600)] = 60,
) -> Window:
    """The clips and tracks that reach into a span of scene time."""
    span = start.timestamp(), start.timestamp() + length_s
    with service.db.read() as session:
        return window_of(session, get_scene(session, key, scene), span)
