"""A video's sound, in its true place against the first video frame."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import av
import numpy as np
from av import AudioStream
from av.container import InputContainer

from crossview.arrays import Floats
from crossview.video.container import Source, open_container
from crossview.video.reader import Video, demux

_SLACK_S = 0.01  # stamps are rounded, so only a larger slip is a gap or an overlap
_RUN_UP_S = 1.0  # a seek is rough, and a decoder needs a few frames to settle


def audio(source: Source, rate: int = 4000, start_s: float = 0, end_s: float = math.inf) -> Iterator[Floats]:
    """Mono samples in -1..1, in short runs with no gap: sample `n` of them all is at `start_s + n / rate`.

    Silence stands where sound starts late or drops out. The runs stop where the sound or the video does,
    and a file with no sound gives none.
    """
    video = Video(source)
    length = round((min(end_s, video.duration_s()) - start_s) * rate)
    with open_container(source) as container:
        stream = next((track for track in container.streams.audio if track.codec_context is not None), None)
        if stream is None:
            return
        if start_s > _RUN_UP_S:
            with suppress(av.FFmpegError):
                container.seek(int((video.origin_s + start_s - _RUN_UP_S) * av.time_base))
        given = 0
        for stamp_s, samples in _resampled(container, stream, rate):
            position = round((stamp_s - video.origin_s - start_s) * rate)
            if given == 0 or abs(position - given) > _SLACK_S * rate:
                while given < min(position, length):
                    silence = np.zeros(min(position - given, length - given, rate), np.float32)
                    given += len(silence)
                    yield silence
                samples = samples[max(given - position, 0) :]
            if len(samples := samples[: max(length - given, 0)]):
                given += len(samples)
                yield samples
            if given >= length:
                return


def _resampled(container: InputContainer, stream: AudioStream, rate: int) -> Iterator[tuple[float, Floats]]:
    resampler, form = av.AudioResampler("flt", "mono", rate), None
    for packet in chain(demux(container, stream), [None]):
        with suppress(av.FFmpegError):  # a damaged packet becomes a gap
            for frame in chain(stream.decode(packet), [] if packet else [None]):
                if frame and form != (form := (frame.format.name, frame.layout.name, frame.rate)):
                    resampler = av.AudioResampler("flt", "mono", rate)
                for run in resampler.resample(frame):
                    if run.time is not None:
                        yield run.time, run.to_ndarray()[0].astype(np.float32, copy=False)
