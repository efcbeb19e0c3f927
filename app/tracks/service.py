from sqlalchemy.orm import Session

from app.keys.access import check_scene
from app.keys.tables import Key
from app.problems import Problem
from app.tables import TrackRow


def get_track(session: Session, key: Key, track_id: str) -> TrackRow:
    if (track := session.get(TrackRow, track_id)) is None:
        raise Problem(404, "There is no such track. Analysing a clip again gives its tracks new ids.")
    check_scene(key, track.clip.scene.name)
    return track
