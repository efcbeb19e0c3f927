"""What runs in the API's sandboxes. It imports only the video reader, to keep them small."""

from pathlib import Path

from crossview.video import VideoInfo, inspect


def start() -> None:
    """There is no state. Importing this module is all the preparation."""


def inspect_file(_: None, path: Path) -> VideoInfo:
    return inspect(path)
