import io
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest

from crossview.errors import VideoError
from crossview.video import Video, frames, inspect

FORMS = {
    "plain.mp4": {},
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1"}},
    "fragments.mp4": {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "hevc.mov": {"codec": "libx265", "pix_fmt": "yuv420p10le"},
    "plain.mkv": {},
    "live.webm": {"codec": "libvpx-vp9", "muxing": {"live": "1"}},
    "h264.avi": {},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"qmax": "2"}},
    "plain.ts": {},
    "hevc.ts": {"codec": "libx265"},
    "plain.flv": {},
    "bt709.mp4": {"colorspace": 1},
    "full-range.mp4": {"color_range": 2},
    "reserved-tags.mp4": {"options": {"x264-params": "colormatrix=YCgCo:transfer=log100"}},
}


def assert_shows(clips, found, times_s):
    np.testing.assert_allclose([frame.time_s for frame in found], times_s, atol=1e-3)
    assert [clips.number(frame.image) for frame in found] == list(range(len(times_s)))
    assert found[0].image.shape == (64, 96, 3)
    np.testing.assert_allclose(found[0].image[16, [24, 72]], clips.picture(0)[16, [24, 72]], atol=6)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_like_a_plain_mp4_whole_or_in_spans(clips, name):
    path = clips.write(name, np.arange(100) / 25, **FORMS[name])
    assert_shows(clips, list(frames(path)), np.arange(100) / 25)
    assert inspect(path).duration_s == pytest.approx(4)
    video = Video(path)
    whole = list(video.frames())
    for sampled in (False, True):
        edges = [0, 0.05, 0.44, 0.96, 1.47, 2.0, 3.33, 3.9, 9]
        spans = [video.frames(*span, sampled=sampled) for span in pairwise(edges)]
        pieced = [frame for span in spans for frame in span]
        for one, other in zip(pieced, whole[:: 1 + sampled], strict=True):
            assert one.time_s == other.time_s
            np.testing.assert_array_equal(one.image, other.image)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
@pytest.mark.parametrize("first_s", [0, 3, 20_000])
def test_time_is_each_frames_own_and_counts_from_the_first(clips, name, first_s):
    times_s = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.04, 0.04, 0.2], 39)])
    path = clips.write(name, first_s + times_s, options={"bf": "0"})
    assert_shows(clips, list(frames(path)), times_s)
    assert inspect(path).duration_s == pytest.approx(times_s[-1], abs=0.05)
    assert [clips.number(frame.image) for frame in frames(path, times_s[30] - 0.005)] == list(range(30, 40))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_tags_are_applied(clips, turns, mirrored):
    path = clips.write(
        "turned.mp4",
        [0, 0.04],
        stored=lambda image: np.rot90(image[:, ::-1] if mirrored else image, -turns),
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    assert_shows(clips, list(frames(path)), [0, 0.04])
    assert (inspect(path).width, inspect(path).height) == (96, 64)


def test_pixels_are_made_square_before_turning(clips):
    path = clips.write(
        "narrow.mp4",
        [0, 0.04],
        stored=lambda image: np.rot90(image, -1)[:, ::2],
        prepare=lambda stream: stream.set_display_rotation(90),
        sample_aspect_ratio=Fraction(2),
    )
    assert_shows(clips, list(frames(path)), [0, 0.04])


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.sqrt(3 * scene)  # the curve's lower part, which holds up to 50 nits


@pytest.mark.parametrize(("transfer", "curve", "scale"), [(16, pq, 1.0), (18, hlg, 0.7)])
def test_hdr_gives_the_colours_of_ordinary_video(clips, transfer, curve, scale):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])

    def stored(image):
        return (255 * curve(203 * (scale * image / 255) ** 2.4 @ to_bt2020.T)).round().astype(np.uint8)

    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "pix_fmt": "yuv420p10le"}
    path = clips.write("hdr.mp4", np.arange(5) / 25, codec="libx265", stored=stored, **tags)
    np.testing.assert_allclose(next(frames(path)).image[16, 72], scale * np.array(clips.skin), atol=8)


def test_a_larger_still_beside_the_video_is_ignored(clips, tmp_path):
    still = clips.write("still.mp4", [0], stored=lambda image: np.tile(image, (2, 2, 1)))
    moving = clips.write("moving.mp4")
    with av.open(tmp_path / "both.mp4", "w") as output, av.open(still) as first, av.open(moving) as second:
        streams = [output.add_stream_from_template(part.streams.video[0]) for part in (first, second)]
        for part, stream in zip((first, second), streams, strict=True):
            for packet in part.demux():
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
    assert_shows(clips, list(frames(tmp_path / "both.mp4")), np.arange(50) / 25)


def test_an_open_file_is_read_from_its_start_and_left_open(clips):
    file = io.BytesIO(clips.write("clip.mp4").read_bytes())
    file.seek(100)
    assert inspect(file).duration_s == 2
    assert_shows(clips, list(frames(file)), np.arange(50) / 25)
    assert not file.closed


def test_damage_in_the_middle_costs_only_the_frames_near_it(clips):
    path = clips.write("clip.mp4")
    with av.open(path) as container:
        position = [packet.pos for packet in container.demux()][15]
    with path.open("r+b") as file:
        file.seek(position)
        file.write(b"\xff" * 12)
    found = [(round(frame.time_s * 25), clips.number(frame.image)) for frame in frames(path)]
    assert found[:12] + found[-26:] == [(number, number) for number in [*range(12), *range(24, 50)]]


def test_a_clock_that_jumps_back_is_an_error(clips):
    path = clips.write("clip.ts", np.arange(100) / 25)
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(VideoError, match=r"jumps back after 4\.0 s"):
        list(frames(path))


@pytest.mark.parametrize(
    ("name", "size", "count", "last_s"),
    [
        ("gopro-hero7.mp4", (848, 480), 352, 11.712),
        ("dolbyVision-hdr.MOV", (720, 1280), 4, 0.1),
        ("pixel-motion-photo-2-hevc-tracks.mp4", (768, 1024), 58, 2.101),
        ("sample_sef_super_slow_motion.mp4", (160, 120), 435, 14.467),
        ("one-by-one-person-detection.mp4", (768, 432), 1394, 139.3),
    ],
)
def test_real_camera_files(shared, name, size, count, last_s):
    video, info = Video(shared / "camera-files" / name), inspect(shared / "camera-files" / name)
    times_s = [frame.time_s for frame in video.frames(size=(16, 16))]
    assert next(video.frames()).image.shape[1::-1] == (info.width, info.height) == size
    assert (len(times_s), times_s[0], times_s[-1]) == (count, 0, pytest.approx(last_s, abs=1e-3))
    assert info.duration_s == pytest.approx(last_s + 1 / info.fps, abs=1e-3)
