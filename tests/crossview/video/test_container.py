import io
import wave

import cv2
import numpy as np
import pytest

from crossview.errors import VideoError
from crossview.video import frames, inspect


def sound_only():
    file = io.BytesIO()
    with wave.open(file, "wb") as output:
        output.setparams((1, 2, 8000, 0, "NONE", ""))
        output.writeframes(bytes(1600))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Minutes of the meeting\n" * 100, "not a video"),
        (np.random.default_rng(0).bytes(50_000), "not a video"),
        (sound_only(), "not a video"),
        (cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes(), "a picture"),
    ],
    ids=["empty", "text", "noise", "sound", "picture"],
)
def test_what_is_not_a_video_is_named(content, cause):
    with pytest.raises(VideoError, match=cause):
        inspect(io.BytesIO(content))


@pytest.mark.parametrize(
    ("name", "muxing", "cause"),
    [
        ("clip.mp4", None, "cut off before its index"),
        ("clip.mp4", {"movflags": "faststart"}, "cut off: it has"),
        ("clip.mkv", None, "cut off: it has"),
        ("clip.avi", None, "cut off: it has"),
    ],
)
def test_a_cut_off_recording_is_refused(clips, name, muxing, cause):
    whole = clips.write(name, muxing=muxing).read_bytes()
    with pytest.raises(VideoError, match=cause):
        inspect(io.BytesIO(whole[: len(whole) * 2 // 3]))


@pytest.mark.parametrize(
    ("name", "muxing"),
    [("clip.ts", None), ("clip.mkv", {"live": "1"}), ("clip.mp4", {"movflags": "frag_keyframe+empty_moov"})],
)
def test_a_recording_made_to_be_streamed_is_read_as_far_as_it_goes(clips, name, muxing):
    whole = clips.write(name, muxing=muxing).read_bytes()
    part = io.BytesIO(whole[: len(whole) * 3 // 4])
    assert 0.9 < inspect(part).duration_s < 2
    assert [clips.number(frame.image) for frame in frames(part)][:20] == list(range(20))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n", "playlist"),
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n", "playlist"),
        ("list.mpd", '<?xml version="1.0"?><MPD><BaseURL>{}</BaseURL></MPD>', "playlist"),
        # FFmpeg looks past an ID3 tag, so only its list of allowed formats stops this one.
        ("list.ts", "ID3\3\0\0\0\0\0\0ffconcat version 1.0\nfile other.ts\n", "not a video"),
    ],
)
def test_a_file_that_points_at_another_is_refused(clips, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text.format(clips.write("other.ts")))
    with pytest.raises(VideoError, match=cause):
        inspect(tmp_path / name)


def test_a_path_is_only_ever_a_path(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips.write("clip.mp4").rename("concat:a|b %d.mp4")
    assert inspect("concat:a|b %d.mp4").duration_s == 2


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts", "clip.avi"])
def test_random_damage_gives_frames_or_a_video_error(clips, name):
    whole, random = np.fromfile(clips.write(name, click_s=1), np.uint8), np.random.default_rng(0)
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=30)] = random.integers(256, size=30)
        try:
            inspect(io.BytesIO(damaged))
            times_s = [frame.time_s for frame in frames(io.BytesIO(damaged), 0.7)]
        except VideoError:
            continue
        assert np.all(np.diff(times_s) > 0)
