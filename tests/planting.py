"""Putting ready-made tracks straight into a service's database, as if a clip had been analysed.

The benchmarks, which import nothing of the service, run this as a program: it reads the arguments of
`plant`, and a video or None, from standard input, pickled one clip after another.
"""

import pickle
import shutil
import sys
from collections.abc import Sequence

from sqlalchemy.orm import Session

from app.clips.analysis import mark_ready
from app.keys.tables import Key
from app.scenes.service import ensure_camera, ensure_scene
from app.scenes.timeline import place
from app.service import Service
from app.settings import Settings
from app.tables import Clip, new_id
from crossview.methods import VERSIONS
from crossview.track import Track


def plant(
    session: Session, scene: str, camera: str, tracks: Sequence[Track], start_at: float, duration_s: float = 0
) -> Clip:
    """A ready clip with no video, which starts at a Unix time. Its tracks' ids sort in the order given."""
    row = ensure_scene(session, Key(scenes=[]), scene)
    own_camera = ensure_camera(session, row, camera)
    clip = Clip(
        scene=row,
        camera=own_camera,
        key_id="",
        filename="planted.mp4",
        sha256=new_id(),
        size_bytes=0,
        width=1280,
        height=720,
        fps=25,
        duration_s=duration_s or max(track.end_s for track in tracks),
        has_audio=False,
        framing="wide",
        start_at=start_at,
        start_source="caller",
        placed_at=start_at,
        version=VERSIONS[row.method],
    )
    session.add(clip)
    session.flush()
    place(session, clip, own_camera)
    mark_ready(session, clip, tracks)
    return clip


if __name__ == "__main__":
    service = Service(Settings())
    while sys.stdin.buffer.peek():
        *arguments, video = pickle.load(sys.stdin.buffer)
        with service.db.write() as transaction:
            video_key = plant(transaction, *arguments).video_key
        if video:
            with service.spool.new_file() as copy:
                service.storage.put(video_key, shutil.copy(video, copy))
