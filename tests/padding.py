"""Large files that are quick to analyse."""

import random


def padded(video: bytes, size: int) -> bytes:
    """An MP4 grown to `size` bytes by a box that players skip. No two stretches of it are alike."""
    room = size - len(video)
    return video + room.to_bytes(4) + b"free" + random.Random(0).randbytes(room - 8)
