"""Planting a team in a running service, and reading back its people."""

import sqlalchemy as sa

from app.events.tables import Event
from app.tables import Scene
from tests.actors import Actor
from tests.running import Json, Running

TEAM = [Actor(seed, kit=0) for seed in range(3)]


def film(
    running: Running, scene: str, camera: str, from_s: float, to_s: float, clock_error_s: float = 0
) -> list[str]:
    """Plant a clip of the team between two true times, and give the ids of their tracks."""
    tracks = [actor.track(from_s, to_s, clip_start_s=from_s, view=ord(camera[0])) for actor in TEAM]
    return running.plant(scene, camera, tracks, from_s + clock_error_s)["track_ids"]


def people(running: Running, scene: str) -> dict[str, list[str]]:
    """Each person's tracks, once they are all counted."""
    page = running.finished(f"/scenes/{scene}/people")
    assert page["status"] == "ready"
    return {person["id"]: person["track_ids"] for person in page["items"]}


def events(running: Running, scene: str, kind: str) -> list[Json]:
    with running.inside.db.read() as session:
        query = sa.select(Event.data).join(Scene).where(Scene.name == scene, Event.type == kind)
        return list(session.scalars(query.order_by(Event.id)))
