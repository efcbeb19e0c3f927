"""Writing rendered frames as video."""

from collections.abc import Iterable
from pathlib import Path

import av

from crossview.arrays import Pixels


def write_video(path: Path, frames: Iterable[Pixels], fps: int, quality: int = 24) -> None:
    """Write H.264 at constant `quality` (lower is better). The file appears only when it is whole."""
    partial = path.with_suffix(".partial")
    with av.open(str(partial), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=fps, options={"crf": str(quality)})
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.height, stream.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    partial.rename(path)
