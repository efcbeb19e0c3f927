from datetime import datetime

import pytest

from app.clips.analysis import mark_failed
from app.tables import Clip
from cli.tus import CHUNK_BYTES
from tests.labels import true_person
from tests.running import NOON, at
from tests.videos import nobody


@pytest.fixture
def folder(tmp_path, scene):
    """A GoPro's two chapters of 2 s, and a phone that started a second later."""
    files = {
        "head/DCIM/GX010001.MP4": nobody(2, creation_time=at(0)),
        "head/DCIM/GX020001.MP4": nobody(2, creation_time=at(0)),
        "head/DCIM/GL010001.LRV": nobody(2),
        "[red]phone/day 1.mp4": nobody(3, creation_time=at(1)),
    }
    for name, video in files.items():
        (tmp_path / scene / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / scene / name).write_bytes(video)
    return tmp_path / scene


def placed(report):
    return [
        (clip["camera"], (datetime.fromisoformat(clip["start"]) - NOON).total_seconds(), clip["duration_s"])
        for clip in report["clips"]
    ]


def test_a_folder_is_a_scene_and_sending_it_again_adds_nothing(crossview, live, folder, scene):
    report = crossview("upload", folder, "--json").body
    assert placed(report) == [("[red]phone", 1, 3), ("head", 0, 2), ("head", 2, 2)]
    assert {clip["status"] for clip in report["clips"]} == {"ready"}

    table = crossview("upload", folder).stdout.splitlines()
    assert table[0] == f"Scene {scene}"
    assert table[2].split()[:5] == ["[red]phone", "day", "1.mp4", "ready", "0"]
    assert [row.split()[-1] for row in table[2:5]] == [
        clip["id"] for clip in live.items("/clips", scene=scene)
    ]


def test_a_span_is_cut_and_starts_at_its_first_frame(crossview, folder):
    report = crossview("upload", folder, "--from", "1.45", "--to", "0:03", "--json").body
    assert placed(report) == [("[red]phone", 1.5, 1.5), ("head", 1.5, 0.5), ("head", 2, 1)]


def test_a_start_overrules_the_tags(crossview, folder):
    report = crossview("upload", folder, "--start", at(60), "--no-wait", "--json").body
    assert placed(report) == [("[red]phone", 60, 3), ("head", 60, 2), ("head", 62, 2)]


@pytest.mark.parametrize("words", [[], ["--to", "1:00"]])
def test_a_bad_file_fails_alone(crossview, folder, words):
    (folder / "head" / "broken.mp4").write_bytes(b"")
    (folder / "head" / "gone.mp4").symlink_to("nowhere")
    result = crossview("upload", folder, *words, "--json", status=1)
    assert sorted(clip["status"] for clip in result.body["clips"]) == ["failed"] * 2 + ["ready"] * 3
    assert "broken.mp4: " in result.stderr
    assert "empty" in result.stderr
    assert result.stderr.endswith("2 of 5 videos failed.\n")


def test_a_second_run_tries_a_failed_clip_again(crossview, live, folder):
    first = crossview("upload", folder, "--json").body["clips"][0]
    with live.inside.db.write() as session:
        mark_failed(session, session.get(Clip, first["id"]), "the models could not be fetched")
    again = crossview("upload", folder, "--json").body["clips"][0]
    assert (again["id"], again["status"]) == (first["id"], "ready")


def test_people_says_which_clips_it_leaves_out(crossview, api, scene):
    api.upload(nobody(), scene)
    service = {"CROSSVIEW_URL": api.server.url, "CROSSVIEW_API_KEY": api.server.key}
    assert "not counted: 1 queued." in crossview("people", scene, **service).stderr


def test_a_key_that_can_only_upload_is_enough(crossview, live, folder):
    key = live.key("upload")["Authorization"].split()[1]
    result = crossview("upload", folder, "--sync", CROSSVIEW_API_KEY=key)
    assert "Clocks" in result.stdout
    assert "not synced" in result.stderr


def test_a_bad_scene_name_is_said_once(crossview, folder):
    assert crossview("upload", folder, "--scene", "a/b", status=1).stderr.count("must not hold '/'") == 1


def test_the_people_are_who_they_should_be(crossview, live, sample_scene):
    cameras = {track["id"]: clip["camera"] for clip in sample_scene["clips"] for track in clip["tracks"]}
    joined = [person for person in sample_scene["people"] if len(person["cameras"]) == 2]
    assert len(joined) >= 3
    for person in joined:
        assert (
            len({true_person(live.get(f"/tracks/{each}"), cameras[each]) for each in person["track_ids"]})
            == 1
        )
    table = crossview("people", sample_scene["scene"]).stdout
    assert all(person["id"] in table for person in joined)


def test_sync_finds_that_the_sample_cameras_agree(crossview, sample_scene):
    a, b = crossview("sync", sample_scene["scene"], "--range", 2, "--reference", "a", "--json").body
    assert (a["offset_s"], a["synced"], b["synced"]) == (0, True, True)
    assert b["offset_s"] == pytest.approx(0, abs=0.04)


def test_a_large_file_that_is_no_video_is_not_sent(crossview, tmp_path, scene):
    (video := tmp_path / "large.mp4").write_bytes(bytes(CHUNK_BYTES + 1))
    result = crossview("upload", video, "--scene", scene, status=1)
    assert "large.mp4: " in result.stderr
    assert "HTTP" not in result.stderr


def test_slow_motion_is_pointed_out(crossview, shared, scene):
    video = shared / "camera-files/sample_sef_super_slow_motion.mp4"
    assert "is slow motion" in crossview("upload", video, "--scene", scene, "--framing", "person").stderr
