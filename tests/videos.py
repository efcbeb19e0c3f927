"""Small videos for the service's tests."""

import io
import secrets

import av
import numpy as np

from tests.running import SAMPLES


def nobody(seconds: float = 1, size: tuple[int, int] = (64, 128), **tags: str) -> bytes:
    """An empty grey view at 10 fps. No two have the same bytes."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as output:
        output.metadata.update(comment=secrets.token_hex(8), **tags)
        stream = output.add_stream("mpeg4", 10, width=size[0], height=size[1])
        picture = np.full((size[1], size[0], 3), 128, np.uint8)
        for _ in range(round(10 * seconds)):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    return file.getvalue()


def walker(number: int = 0, camera: str = "a", laps: int = 1) -> bytes:
    """One of the cropped sample clips, played `laps` times over. No two have the same bytes."""
    file, offset = io.BytesIO(), 0
    path = sorted((SAMPLES / "pairs").glob(f"*_{camera}.mp4"))[number]
    with av.open(file, "w", format="mp4") as output:
        output.metadata["comment"] = secrets.token_hex(8)
        for lap in range(laps):
            with av.open(path) as source:
                video = source.streams.video[0]
                stream = output.streams[0] if lap else output.add_stream_from_template(video)
                for packet in source.demux(video):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + offset,
                            packet.dts + offset,
                            stream,
                        )
                        output.mux(packet)
                offset += video.duration
    return file.getvalue()
