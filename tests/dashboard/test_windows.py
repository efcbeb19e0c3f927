"""The two calls through which the page reads a scene."""

from datetime import datetime

import pytest

from tests.actors import Actor
from tests.running import NOON, at, problem


def seconds(stretch):
    return [(datetime.fromisoformat(stretch[end]) - NOON).total_seconds() for end in ("starts_at", "ends_at")]


def test_footage_joins_chapters_and_keeps_gaps(api, scene):
    for camera, start_s in [("a", 100), ("a", 0), ("a", 10.05), ("b", 5)]:
        api.plant(scene, camera, [Actor(1).track()], start_s, duration_s=10)
    cameras = api.get(f"/scenes/{scene}/footage")["cameras"]
    assert list(map(seconds, cameras["a"])) == [[0, 20.05], [100, 110]]
    assert list(map(seconds, cameras["b"])) == [[5, 15]]


def test_a_window_holds_only_what_reaches_into_it(api, scene):
    long = api.plant(scene, "a", [Actor(1).track(0, 4), Actor(2).track(58, 62)], duration_s=1000)
    api.plant(scene, "b", [Actor(1).track()], start_s=20)
    api.plant(scene, "b", [Actor(1).track()], start_s=500)
    api.http.put(f"/scenes/{scene}/cameras/a", json={"offset_s": 2, "drift_ppm": 100}).raise_for_status()
    window = api.get(f"/scenes/{scene}/window", length_s=30, **{"from": at(63)})
    assert [clip["id"] for clip in window["clips"]] == [long["id"]]
    assert seconds(window["clips"][0]) == pytest.approx([2, 1002.1])
    assert [track["id"] for track in window["tracks"]] == long["track_ids"][1:]
    assert datetime.fromisoformat(window["next_at"]).isoformat() == at(500)


@pytest.mark.parametrize("call", ["footage", "window"])
def test_they_are_for_readers_of_the_scene(api, scene, call):
    api.plant(scene, "a", [Actor(1).track()])
    for headers in (api.key("upload"), api.key("read", scenes=["another"])):
        problem(api.http.get(f"/scenes/{scene}/{call}", params={"from": at(0)}, headers=headers), 403)
