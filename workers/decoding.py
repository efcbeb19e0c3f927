"""What runs in the sandboxes that hold no models. It imports no database, to keep them small."""

from pathlib import Path

import numpy as np

from app.storage import Storage
from crossview.arrays import Floats
from crossview.video import audio, preview

_PREVIEW_PIXELS = 1280 * 720


def write_preview(storage: Storage, video_key: str, target: Path) -> None:
    with storage.open(video_key) as source:
        preview(source, target, pixels=_PREVIEW_PIXELS)


def read_sound(storage: Storage, video_key: str, rate: int, start_s: float, end_s: float) -> Floats:
    with storage.open(video_key) as source:
        return np.concatenate([np.zeros(0, np.float32), *audio(source, rate, start_s, end_s)])
