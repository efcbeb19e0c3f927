"""Tiny clips whose every frame shows its own number, in the forms that cameras write."""

from fractions import Fraction

import av
import numpy as np
import pytest


class Clips:
    """Writes clips, upright at 96 by 64: a red corner, a skin-toned one, and a number in two greys."""

    skin = (200, 140, 110)

    def __init__(self, folder):
        self.folder = folder

    @classmethod
    def picture(cls, number):
        image = np.zeros((64, 96, 3), np.uint8)
        image[:32, :48], image[:32, 48:] = (200, 30, 30), cls.skin
        image[32:, :48], image[32:, 48:] = 20 + 12 * (number // 16 % 16), 20 + 12 * (number % 16)
        return image

    @staticmethod
    def number(image):
        height, width, _ = image.shape
        high, low = (round((image[height * 3 // 4, width * n // 4].mean() - 20) / 12) for n in (1, 3))
        return 16 * high + low

    def write(self, name, times_s=None, *, codec="libx264", fps=25, options=None, stored=None, prepare=None,
              click_s=None, audio_from_s=0.0, tags=None, muxing=None, **settings):  # fmt: skip
        """`stored` turns an upright picture into the stored one, and `prepare` tags the stream to suit."""
        times_s = np.arange(50) / fps if times_s is None else times_s
        stored = stored or (lambda image: image)
        height, width, _ = stored(self.picture(0)).shape
        tick = Fraction(1, fps) if name.endswith(("avi", "mpg")) else Fraction(1, 60_000)
        quality = {"g": "12", "crf": "10", "bf": "2", "x265-params": "log-level=none:pools=1", "qmax": "12"}
        with av.open(str(self.folder / name), "w", container_options=muxing) as output:
            output.metadata.update(tags or {})
            stream = output.add_stream(codec, fps, quality | (options or {}), width=width, height=height)
            stream.codec_context.time_base = tick
            for setting, value in settings.items():
                setattr(stream.codec_context, setting, value)
            if prepare:
                prepare(stream)
            packets = [] if click_s is None else self._click(output, click_s, audio_from_s, times_s[-1])
            for number, time_s in enumerate(times_s):
                frame = av.VideoFrame.from_ndarray(
                    np.ascontiguousarray(stored(self.picture(number))), "rgb24"
                )
                frame = frame.reformat(
                    format=stream.pix_fmt,
                    dst_colorspace={1: "ITU709", 9: "BT2020"}.get(settings.get("colorspace"), "ITU601"),
                    dst_color_range=settings.get("color_range", 1),
                )
                frame.pts, frame.time_base = round(time_s / tick), tick
                packets += stream.encode(frame)
            for packet in sorted(packets + stream.encode(), key=lambda packet: packet.dts * packet.time_base):
                packet.duration = packet.duration or round(1 / fps / packet.time_base)
                output.mux(packet)
        return self.folder / name

    @staticmethod
    def _click(output, click_s, from_s, to_s):
        stream = output.add_stream("aac", 48_000, layout="mono")
        times_s = np.arange(round(from_s * 48_000), round(to_s * 48_000)) / 48_000
        wave = 0.8 * np.exp(-(((times_s - click_s) / 0.001) ** 2))
        frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 48_000, round(from_s * 48_000), Fraction(1, 48_000)
        return stream.encode(frame) + stream.encode()


@pytest.fixture
def clips(tmp_path):
    return Clips(tmp_path)
