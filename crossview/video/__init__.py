"""A file to upright frames with true timestamps. Time counts from the first video frame."""

from crossview.video.browser import preview
from crossview.video.container import Source
from crossview.video.info import VideoInfo, inspect
from crossview.video.reader import Frame, Video, frames
from crossview.video.sound import audio

__all__ = ["Frame", "Source", "Video", "VideoInfo", "audio", "frames", "inspect", "preview"]
