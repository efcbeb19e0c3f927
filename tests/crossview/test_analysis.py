"""Videos to tracks with the real networks."""

import csv
import subprocess
import sys
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import crossview
from crossview import analysis
from crossview.analysis import Analyser, pieces, stitch
from crossview.models import Runtime
from crossview.tracking.boxes import overlap
from crossview.tracking.crops import cut, windows_around
from crossview.video import frames

SCENE = Path(__file__).parents[2] / "samples/scene"


@pytest.fixture(scope="module")
def analyser():
    return Analyser(runtime=Runtime(threads=1))


@pytest.fixture(scope="module")
def tracks(analyser):
    return analyser.analyse(SCENE / "a.mp4")


@pytest.fixture(scope="module")
def film():
    return [frame.image for frame in frames(SCENE / "a.mp4")]


@pytest.fixture(scope="module")
def cropped(tracks, film):
    """One person's pictures at 12.5 a second."""
    track = max(tracks, key=len)
    return list(map(cut, (film[round(25 * time_s)] for time_s in track.times_s), windows_around(track.boxes)))


def write(path, images, fps=25, numbers=None):
    with av.open(path, "w") as output:
        height, width, _ = images[0].shape
        options = {"preset": "ultrafast", "crf": "18"}
        stream = output.add_stream("libx264", Fraction(fps), options, width=width, height=height)
        for number, image in zip(numbers or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def people_in(tracks, folder, camera, scale=1):
    """The labelled people that each track covers, and under None those that no track does."""
    people = defaultdict(list)
    for _, name, time_s, person, *box in csv.reader((folder / "labels.csv").read_text().splitlines()):
        if name == camera:
            fits = {
                index: overlap(
                    track.boxes[np.abs(track.times_s - float(time_s)) < 0.05], scale * np.array(box, float)
                )
                for index, track in enumerate(tracks)
            }
            best = max(fits, key=lambda index: fits[index].max(initial=0))
            people[best if fits[best].max(initial=0) > 0.4 else None].append(person)
    return people


def test_everyone_is_tracked_and_no_track_holds_two(tracks):
    people = people_in(tracks, SCENE, "a")
    assert len(people.pop(None, [])) <= 1
    assert all(len(set(names)) == 1 for names in people.values())
    assert len(tracks) <= len({names[0] for names in people.values()}) + 1
    assert {np.diff(track.times_s).min().round(4) for track in tracks} == {0.08}


def test_pieces_of_a_large_video_join_into_the_same_people(analyser, tracks, film, tmp_path, monkeypatch):
    monkeypatch.setattr(analysis, "PIECE_S", 2.5)
    large = write(
        tmp_path / "large.mp4", [cv2.resize(image, None, fx=2.5, fy=2.5) for image in film[::2]], 12.5
    )
    spans = pieces(len(film) / 25)
    joined = stitch(analyser.analyse_piece(large, span) for span in spans)
    people = people_in(joined, SCENE, "a", scale=2.5)
    assert len(spans) > 2
    assert len(people.pop(None, [])) <= 1
    assert all(len(set(names)) == 1 for names in people.values())
    assert max(map(len, joined)) == max(map(len, tracks))


def test_a_cropped_clip_gives_one_track_without_the_detector(analyser, cropped, tmp_path):
    def detector(frames):
        raise AssertionError("the detector ran")

    hidden = [np.full_like(cropped[0], 90)] * 90
    clip, done = write(tmp_path / "crop.mp4", [*hidden[:50], *cropped[:25], *hidden, *cropped[:25]], 12.5), []
    [track] = Analyser(analyser.method, analyser.runtime, detector).analyse(clip, "person", done.append)
    np.testing.assert_allclose(track.times_s, np.arange(190) / 12.5)
    np.testing.assert_array_equal(track.boxes, [[0, 0, 64, 128]] * 190)
    assert done == [0.5, 1]


def test_a_gap_in_the_video_is_a_gap_in_the_track(analyser, cropped, tmp_path):
    numbers = [*range(15), *range(40, 55), 80]
    [track] = analyser.analyse(write(tmp_path / "gap.mp4", cropped[:31], 12.5, numbers), "person")
    np.testing.assert_allclose(track.times_s, np.array(numbers) / 12.5)


def test_the_main_person_of_a_wider_clip_is_found(analyser, cropped, tmp_path):
    wide = [
        np.pad(cv2.resize(crop, (128, 256)), [(20, 20), (240, 40), (0, 0)], "mean") for crop in cropped[:20]
    ]
    [track] = analyser.analyse(write(tmp_path / "wide.mp4", wide, 12.5), "person")
    assert np.median(track.boxes[:, 0] + track.boxes[:, 2] / 2) == pytest.approx(304, abs=15)


def test_joints_beyond_the_frame_are_missing(analyser, cropped, tmp_path):
    [track] = analyser.analyse(
        write(tmp_path / "thin.mp4", [crop[:, 26:38] for crop in cropped[:20]], 12.5), "person"
    )
    outside = (track.keypoints[..., 0] < 0) | (track.keypoints[..., 0] > 12)
    assert outside.any()
    assert not track.confidence[outside].any()


@pytest.mark.parametrize("framing", ["wide", "person"])
@pytest.mark.parametrize("size", [(64, 128), (320, 180), (2, 2), (1000, 2)])
def test_nobody_in_view_gives_no_tracks(analyser, film, tmp_path, size, framing):
    floor = [cv2.resize(image[-30:, :120], size) for image in film[:12]]
    assert analyser.analyse(write(tmp_path / "floor.mp4", floor), framing) == []


def test_a_cropped_person_whom_blazepose_misses_is_still_found(analyser, tmp_path, monkeypatch):
    monkeypatch.setattr(analyser, "_blazepose", lambda crops: [np.zeros(len(crops))] * 4)
    walker = [frame.image for frame in frames(SCENE.parent / "pairs/000_a.mp4")][:30]
    assert len(analyser.analyse(write(tmp_path / "walker.mp4", walker), "person")) == 1


def test_a_poster_is_not_a_person_even_to_a_moving_camera(analyser, film, tmp_path):
    def seen(moment):
        sway = cv2.getRotationMatrix2D((320, 400), 2 * np.sin(moment / 5), 1 + moment / 600)
        return cv2.warpAffine(film[12], sway, film[12].shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    assert (analyser.detector([seen(0)])[0][:, 4] > 0.95).sum() >= 2
    assert analyser.analyse(write(tmp_path / "poster.mp4", list(map(seen, range(40))), 10)) == []


def test_an_unknown_framing_is_an_error():
    with pytest.raises(ValueError, match="wide or person"):
        pieces(1, "close")


def test_the_package_is_light_until_it_is_used():
    script = "import sys, crossview; print({'av', 'cv2', 'numpy', 'openvino', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
    assert [getattr(crossview, name).__name__ for name in crossview.__all__] == crossview.__all__


@pytest.mark.parametrize(("scene", "camera"), [("tag", "b"), ("bricks", "a")])
def test_real_head_cameras_track_others_but_not_the_wearers_limbs(analyser, shared, scene, camera):
    found = analyser.analyse(shared / "footage" / scene / f"{camera}.mp4")
    people = people_in(found, shared / "footage" / scene, camera)
    assert None not in people
    assert all(len(set(names)) == 1 for names in people.values())
    assert all(np.median(track.boxes[:, 1]) < 256 for track in found)  # the wearer's are in the lower half


def test_a_real_person_standing_still_is_not_a_poster(analyser, shared):
    [track] = analyser.analyse_piece(shared / "camera-files/one-by-one-person-detection.mp4", (26, 29))
    assert len(track) == 30


def test_real_footage_of_nobody_has_no_main_person(analyser, shared):
    assert analyser.analyse(shared / "camera-files/gopro-hero7.mp4", "person") == []
