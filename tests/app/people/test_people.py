import csv
import io

import numpy as np
import pytest

from crossview.skeleton import JOINT_NAMES
from tests.actors import Actor
from tests.people import TEAM, events, film, people
from tests.running import at, problem


def test_people_follow_the_clips_as_they_come_and_go(live, scene):
    early, late = film(live, scene, "a", 0, 4), film(live, scene, "a", 8, 12)
    apart = people(live, scene)
    assert sorted(apart.values()) == [[track] for track in early + late]

    bridge = film(live, scene, "b", 2, 10)
    joined = people(live, scene)
    assert list(joined.values()) == [list(tracks) for tracks in zip(early, bridge, late, strict=True)]
    assert list(joined) == list(apart)[:3]
    merges = {(event["person_id"], event["into"]) for event in events(live, scene, "person.merged")}
    assert merges == set(zip(list(apart)[3:], joined, strict=True))
    assert [set(e["track_ids"]) for e in events(live, scene, "person.linked")] == [
        {one, other} for one, other in zip(late, bridge, strict=True)
    ]

    gone, into = min(merges)
    reply = live.http.get(f"/people/{gone}/appearances?limit=2")
    assert (reply.status_code, reply.headers["location"]) == (308, f"/people/{into}/appearances?limit=2")
    assert live.identify(person_id=gone)["status"] == "ready"
    assert live.get(f"/tracks/{late[0]}")["person_id"] == into

    live.http.delete(f"/clips/{live.get(f'/tracks/{bridge[0]}')['clip_id']}").raise_for_status()
    assert not set(bridge) & {t for p in live.items(f"/scenes/{scene}/people") for t in p["track_ids"]}
    assert sorted(people(live, scene).values()) == sorted(apart.values())
    assert {event["from"] for event in events(live, scene, "person.split")} == set(joined)


def test_a_corrected_clock_joins_people_without_a_new_analysis(live, scene):
    own, theirs = film(live, scene, "a", 0, 8), film(live, scene, "b", 0, 8, clock_error_s=3)
    assert len(people(live, scene)) == 6
    live.http.put(f"/scenes/{scene}/cameras/b", json={"offset_s": -3}).raise_for_status()
    assert [set(ids) for ids in people(live, scene).values()] == list(map(set, zip(own, theirs, strict=True)))


def test_a_long_clip_joins_the_people_of_all_its_time(live, scene):
    brief = [film(live, scene, "a", start_s, start_s + 4) for start_s in (0, 200, 400)]
    assert len(people(live, scene)) == 9
    whole = film(live, scene, "b", 0, 404)
    assert list(map(set, people(live, scene).values())) == list(map(set, zip(*brief, whole, strict=True)))


def test_a_span_picks_people_and_says_when_it_is_counted(api, live, scene):
    film(api, scene, "a", 0, 4)
    assert api.get(f"/scenes/{scene}/people") == {
        "status": "processing",
        "error": None,
        "items": [],
        "next": None,
    }
    assert api.get(f"/scenes/{scene}/people", **{"from": at(60)})["status"] == "ready"

    film(live, scene, "a", 0, 4)
    late = film(live, scene, "a", 100, 104)
    people(live, scene)
    found = live.items(f"/scenes/{scene}/people", limit=2, **{"from": at(50), "to": at(101)})
    assert [person["track_ids"] for person in found] == [[track] for track in late]
    backwards = {"from": at(5), "to": at(1)}
    assert "later" in problem(live.http.get(f"/scenes/{scene}/people", params=backwards), 422)


@pytest.fixture(scope="module")
def walker(live):
    """One person, seen from the front, the side and the back."""
    scene = "walker; 100%"
    for camera, start_s, heading in (("=a", 0, 0.2), ("b", 1, -1.6), ("c", 2, -3.0)):
        track = Actor(1).track(start_s, 6, clip_start_s=start_s, heading=heading, view=start_s)
        live.plant(scene, camera, [track], start_s)
    (person_id,) = people(live, "walker;%20100%25")
    return live.get(f"/people/{person_id}")


def test_appearances_say_where_else_and_from_which_side(live, walker):
    assert (walker["number"], walker["cameras"]) == (1, ["=a", "b", "c"])
    seen = list(live.items(f"/people/{walker['id']}/appearances"))
    assert [(each["camera"], each["side"], each["starts_at"]) for each in seen] == [
        ("=a", "front", "2026-05-01T12:00:00Z"),
        ("b", "side", "2026-05-01T12:00:01Z"),
        ("c", "back", "2026-05-01T12:00:02Z"),
    ]
    assert min(each["probability"] for each in seen) > 0.9


def test_the_csv_is_safe_in_a_spreadsheet(live, walker):
    rows = list(csv.DictReader(io.StringIO(live.http.get("/scenes/walker;%20100%25/people.csv").text)))
    assert [(row["person_id"], row["camera"]) for row in rows] == [
        (walker["id"], c) for c in ("'=a", "b", "c")
    ]


def test_a_pose_is_fused_from_the_cameras_in_view(live, walker):
    pose = live.get(f"/people/{walker['id']}/pose")
    assert (pose["status"], pose["starts_at"]) == ("ready", "2026-05-01T12:00:00Z")
    assert np.shape(pose["pose"]) == (len(pose["times_s"]), len(JOINT_NAMES), 3)
    assert np.interp([0.5, 1.5, 4], pose["times_s"], pose["views"]).tolist() == [1, 2, 3]
    part = live.get(f"/people/{walker['id']}/pose", from_s=2, to_s=3)
    assert part["times_s"] == [time_s for time_s in pose["times_s"] if 2 <= time_s <= 3]
    for form, opening in (("trc", "PathFileType"), ("bvh", "HIERARCHY")):
        assert live.http.get(f"/people/{walker['id']}/pose?format={form}").text.startswith(opening)
    problem(live.http.get(f"/people/{walker['id']}/pose?format=trc&from_s=99"), 409)


def test_a_deleted_clip_leaves_the_fused_pose_at_once(live, scene):
    clips = [live.plant(scene, camera, [Actor(1).track(view=view)]) for view, camera in enumerate("ab")]
    (person_id,) = people(live, scene)
    assert max(live.get(f"/people/{person_id}/pose")["views"]) == 2
    live.http.delete(f"/clips/{clips[1]['id']}").raise_for_status()
    waiting = live.http.get(f"/people/{person_id}/pose?wait_s=0")
    assert (waiting.status_code, waiting.json()["pose"]) == (202, [])
    assert max(live.finished(waiting.headers["location"])["views"]) == 1
    live.http.delete(f"/clips/{clips[0]['id']}").raise_for_status()
    problem(live.http.get(f"/people/{person_id}"), 404)


def test_mot_gives_a_person_one_id_in_every_clip(api, live, scene):
    one = live.plant(scene, "a", [actor.track() for actor in TEAM])
    other = live.plant(scene, "b", [actor.track(view=1) for actor in TEAM[::-1]])
    people(live, scene)
    rows, other_rows = (
        np.loadtxt(io.StringIO(live.http.get(f"/clips/{clip['id']}/mot.txt").text), delimiter=",")
        for clip in (one, other)
    )
    np.testing.assert_array_equal(rows, other_rows)
    assert rows[:3].tolist() == [[1, at + 1, 60 * at + 1, 41, 50, 120, 1, -1, -1, -1] for at in range(3)]
    problem(api.http.get(f"/clips/{api.plant(scene, 'a', [Actor(1).track()])['id']}/mot.txt"), 409)


def test_people_need_the_scope_and_the_scene(live, walker):
    paths = [f"/people/{walker['id']}{tail}" for tail in ("", "/appearances", "/pose")]
    paths += ["/scenes/walker;%20100%25/people.csv", f"/tracks/{walker['track_ids'][0]}/coco.json"]
    for headers in (live.key("upload"), live.key("read", scenes=["other"])):
        for path in paths:
            problem(live.http.get(path, headers=headers), 403)
    assert live.get(paths[-1])["annotations"][0]["bbox"] == [60, 40, 50, 120]
    problem(live.http.get("/scenes/nowhere/people"), 404)
