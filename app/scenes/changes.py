"""The one place that hears when a scene's tracks come, go or move in time."""

from sqlalchemy.orm import Session

from app.people.staleness import clip_unsettled, scene_unsettled
from app.tables import Clip, Scene


def clip_changed(session: Session, clip: Clip) -> None:
    """A clip has new tracks or a new start, or is about to be deleted."""
    clip.scene.revision += 1
    clip_unsettled(session, clip)


def scene_changed(session: Session, scene: Scene, regroup_in_s: float = 0) -> None:
    """A camera's clock has moved, or many of the scene's tracks are outdated or gone."""
    scene.revision += 1
    scene_unsettled(session, scene.id, regroup_in_s)
