from datetime import UTC, datetime, timedelta

import pytest

from crossview.errors import VideoError
from crossview.video import inspect
from crossview.video.info import timecode_seconds

CREATED = {"creation_time": "2026-05-01T23:59:50Z"}


@pytest.mark.parametrize(
    ("tags", "start", "source"),
    [
        ({}, None, None),
        (CREATED, "2026-05-01T23:59:50Z", "creation_time"),
        (CREATED | {"timecode": "00:00:00:00"}, "2026-05-01T23:59:50Z", "creation_time"),
        (CREATED | {"timecode": "00:08:42:05"}, "2026-05-02T00:08:42.2Z", "timecode"),
        ({"timecode": "10:00:00:00"}, "1970-01-01T10:00:00Z", "timecode"),
    ],
)
@pytest.mark.parametrize("name", ["clip.mov", "clip.mkv"])
def test_the_tagged_start_comes_with_its_source(clips, name, tags, start, source):
    info = inspect(clips.write(name, tags=tags))
    assert (info.start, info.start_source) == (start and datetime.fromisoformat(start), source)


def test_drop_frame_and_non_drop_timecodes_of_one_frame_agree():
    # Ten hours of drop-frame time are 1,078,920 frames, which non-drop counting calls 09:59:24:00.
    drop, non_drop = (timecode_seconds(code, 30 / 1.001) for code in ("10:00:00;00", "09:59:24:00"))
    assert drop == non_drop == pytest.approx(36_000, abs=0.04)


def test_timestamps_that_span_days_are_refused(clips):
    with pytest.raises(VideoError, match="more than a day"):
        inspect(clips.write("clip.mkv", [0, 0.04, 0.08, 200_000], options={"bf": "0"}))


def test_real_cameras_tags(shared):
    gopro = inspect(shared / "camera-files/gopro-hero7.mp4")
    assert (gopro.codec, gopro.has_audio, gopro.start_source) == ("h264", True, "timecode")
    # Its timecode reads 11:12:47:22, and its creation time is this.
    assert abs(gopro.start - datetime(2019, 5, 6, 11, 13, 28, tzinfo=UTC)) < timedelta(seconds=1)
    iphone = inspect(shared / "camera-files/dolbyVision-hdr.MOV")
    assert iphone.start == datetime(2023, 5, 9, 11, 41, 46, tzinfo=UTC)
    samsung = inspect(shared / "camera-files/sample_sef_super_slow_motion.mp4")
    assert (gopro.real_time, iphone.real_time, samsung.real_time) == (True, True, False)


@pytest.mark.parametrize(("filmed", "real_time"), [("240.0", False), ("3", False), ("30", True), ("?", True)])
def test_a_file_that_plays_at_another_speed_than_it_was_filmed_says_so(clips, filmed, real_time):
    tags, muxing = {"com.android.capture.fps": filmed}, {"movflags": "use_metadata_tags"}
    assert inspect(clips.write("clip.mp4", tags=tags, muxing=muxing)).real_time == real_time
