from datetime import datetime
from itertools import permutations
from urllib.parse import quote

import pytest

from crossview.methods import DEFAULT_METHOD, VERSIONS
from tests.actors import Actor
from tests.running import NOON, at, problem
from tests.videos import nobody

OTHER_METHOD = next(method for method in VERSIONS if method != DEFAULT_METHOD)


def after_noon(moment):
    return pytest.approx((datetime.fromisoformat(moment) - NOON).total_seconds(), abs=1e-4)


def starts(api, clips):
    found = [api.get(f"/clips/{clip['id']}") for clip in clips]
    return [(after_noon(clip["start"]), clip["start_source"]) for clip in found]


def test_a_scene_is_made_on_first_use_and_keeps_what_is_not_changed(api, scene):
    made = api.http.put(f"/scenes/{scene}", json={"retention_s": 60}).json()
    assert (made["method"], made["status"], made["eta_s"], made["cameras"]) == (
        DEFAULT_METHOD,
        "ready",
        0,
        [],
    )

    assert api.http.put(f"/scenes/{scene}", json={"method": OTHER_METHOD}).json()["retention_s"] == 60
    changed = api.http.put(f"/scenes/{scene}", json={"retention_s": None}).json()
    assert (changed["method"], changed["retention_s"]) == (OTHER_METHOD, None)
    assert "method" in problem(api.http.put(f"/scenes/{scene}", json={"method": "faces"}), 422)
    assert "retention_s" in problem(api.http.put(f"/scenes/{scene}", json={"retention_s": 0}), 422)


def test_only_a_new_method_outdates_the_tracks(api, scene):
    clip = api.plant(scene, "a", [Actor(1).track()])
    assert api.http.put(f"/scenes/{scene}", json={"method": DEFAULT_METHOD}).json()["status"] == "ready"

    assert api.http.put(f"/scenes/{scene}", json={"method": OTHER_METHOD}).json()["status"] == "processing"
    again = api.get(f"/clips/{clip['id']}")
    assert (again["status"], again["tracks"], again["version"]) == ("queued", [], VERSIONS[OTHER_METHOD])
    problem(api.http.post("/identify", data={"track_id": clip["track_ids"][0]}), 409)


def test_a_clock_moves_its_clips_and_drift_counts_from_the_first(api, scene):
    camera = "gate/2?"
    clips = [api.upload(nobody(), scene, camera, start=at(start_s)) for start_s in (0, 10_000)]
    path = f"/scenes/{scene}/cameras/{quote(camera, safe='')}"
    api.http.put(path, json={"offset_s": 1.5}).raise_for_status()
    clock = api.http.put(path, json={"drift_ppm": 100}).json()
    assert clock == {"name": camera, "offset_s": 1.5, "drift_ppm": 100, "synced": True}

    clips.append(api.upload(nobody(), scene, camera, start=at(-5000)))
    placed = [after_noon(api.get(f"/clips/{clip['id']}")["starts_at"]) for clip in clips]
    assert placed == [1.5, 10_002.5, -4999]
    assert api.get(f"/scenes/{scene}")["cameras"][0]["offset_s"] == pytest.approx(1)


def test_a_start_is_corrected_without_a_new_analysis(api, scene):
    clip = api.plant(scene, "a", [Actor(1).track()])
    moved = api.http.patch(f"/clips/{clip['id']}", json={"start": at(7.5)}).json()

    assert after_noon(moved["starts_at"]) == 7.5
    assert (moved["status"], moved["tracks"][0]["id"]) == ("ready", clip["track_ids"][0])


def test_a_missing_start_comes_from_the_tags_and_says_so(api, scene):
    tagged = api.upload(nobody(creation_time=at(30)), scene, "a")
    told = api.upload(nobody(creation_time=at(30)), scene, "c", start=at(90))

    assert starts(api, [tagged, told]) == [(30, "creation_time"), (90, "caller")]


def test_a_gopro_is_placed_by_its_timecode(api, scene, shared):
    assert api.upload(shared / "camera-files/gopro-hero7.mp4", scene)["start_source"] == "timecode"


def test_untagged_files_follow_one_another_and_cameras_start_together(api, scene):
    api.upload(nobody(), scene, "a", start=at(5))
    clips = [api.upload(nobody(2), scene, "b") for _ in range(3)]

    assert starts(api, clips) == [(5, "assumed"), (7, "previous_clip"), (9, "previous_clip")]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_gopro_chapters_with_one_creation_time_follow_one_another(api, scene, tmp_path, order):
    clips = {}
    for chapter in order:
        (path := tmp_path / f"GX0{chapter + 1}0007.MP4").write_bytes(nobody(3 - chapter, creation_time=at(0)))
        clips[chapter] = api.upload(path, scene)

    wanted = [(0, "creation_time"), (3, "previous_clip"), (5, "previous_clip")]
    assert starts(api, [clips[chapter] for chapter in range(3)]) == wanted


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)], ids=str)
def test_segments_close_up_the_rounding_of_their_tags_but_not_a_real_gap(api, scene, order):
    tags = (0, 2, 5, 20)
    clips = {index: api.upload(nobody(2.6, creation_time=at(tags[index])), scene) for index in order}

    wanted = [(0, "creation_time"), (2.6, "previous_clip"), (5.2, "previous_clip"), (20, "creation_time")]
    assert starts(api, [clips[index] for index in range(4)]) == wanted


def test_starts_from_the_caller_are_never_moved(api, scene):
    clips = [api.upload(nobody(creation_time=at(50)), scene, start=at(0)) for _ in range(2)]
    assert starts(api, clips) == [(0, "caller")] * 2


def test_chapters_follow_a_first_whose_start_is_given_or_corrected(api, scene):
    first = api.upload(nobody(2, creation_time=at(7200)), scene, start=at(0))
    second = api.upload(nobody(2, creation_time=at(7200)), scene)
    assert starts(api, [second]) == [(2, "previous_clip")]

    api.http.patch(f"/clips/{first['id']}", json={"start": at(10)}).raise_for_status()
    assert starts(api, [first, second]) == [(10, "caller"), (12, "previous_clip")]
