import av
import numpy as np
import pytest

from crossview.errors import VideoError
from crossview.video import audio, frames, inspect, preview

TURNED = {
    "stored": lambda image: np.rot90(image, -1),
    "prepare": lambda stream: stream.set_display_rotation(90),
}


@pytest.mark.parametrize(
    ("name", "form", "span"),
    [
        ("copied.mp4", {}, (0, None)),
        ("copied.ts", {}, (0, None)),
        ("cut.mp4", {}, (0.5, 1.5)),
        ("turned.mov", TURNED, (0, None)),
        ("hevc.mkv", {"codec": "libx265", "pix_fmt": "yuv420p10le"}, (0, None)),
    ],
)
def test_a_preview_has_the_same_frames_and_sound_from_zero(clips, tmp_path, name, form, span):
    times_s = 2 + np.delete(np.arange(55), [7, 20, 21, 22, 30]) / 25
    source, target = clips.write(name, times_s, click_s=3, audio_from_s=1, **form), tmp_path / "preview"
    first_s = preview(source, target, *span)
    wanted, written = list(frames(source, span[0], span[1] or 9)), list(frames(target))
    assert first_s == wanted[0].time_s
    for one, other in zip(written, wanted, strict=True):
        assert one.time_s == pytest.approx(other.time_s - first_s, abs=1e-4)
        assert np.abs(one.image.astype(int) - other.image).mean() < (1e-9 if "copied" in name else 5)
    assert first_s + np.concatenate(list(audio(target))).argmax() / 4000 == pytest.approx(1, abs=0.003)
    with av.open(target) as container:
        first = next(container.decode(video=0))
        assert (first.time, first.rotation, first.format.name) == (0, 0, "yuv420p")
        assert container.streams.video[0].codec_context.name == "h264"
    assert target.read_bytes().index(b"moov") < target.read_bytes().index(b"mdat")


def test_a_preview_can_be_smaller(clips, tmp_path):
    preview(clips.write("clip.avi"), tmp_path / "small.mp4", pixels=48 * 32)
    info = inspect(tmp_path / "small.mp4")
    assert (info.width, info.height, info.duration_s) == (48, 32, 2)


def test_an_empty_span_is_an_error_and_leaves_nothing(clips, tmp_path):
    source = clips.write("clip.mp4")
    with pytest.raises(VideoError, match="no frame"):
        preview(source, tmp_path / "preview.mp4", 5)
    assert list(tmp_path.iterdir()) == [source]
