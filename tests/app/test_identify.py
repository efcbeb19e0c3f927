from datetime import datetime

import pytest
import sqlalchemy as sa

from app.clips.analysis import mark_failed, mark_ready
from app.events.tables import Event
from app.people.tables import Person
from app.scenes.service import find_scene
from app.tables import Clip, TrackRow
from tests.actors import Actor
from tests.running import NOON, at, problem
from tests.videos import nobody
from workers.people import regroup_people

PEOPLE = [Actor(seed) for seed in (1, 2, 3)]


def film(api, scene, camera, start_s=0, *, stated_s=None, people=PEOPLE, length_s=6):
    view = {"clip_start_s": start_s, "view": ord(camera)}
    tracks = [person.track(start_s, start_s + length_s, **view) for person in people]
    return api.plant(scene, camera, tracks, start_s if stated_s is None else stated_s, length_s)


def probe_video(api, scene, tracks, **form):
    """Send a probe, stand in for the worker that analyses it, and give the identification."""
    reply = api.send("/identify", nobody(6), scene=scene, wait_s=0, **form)
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    with api.inside.db.write() as session:
        clip = session.get(Clip, reply.json()["clip_id"])
        if tracks is None:
            mark_failed(session, clip, "the decoder crashed")
        else:
            mark_ready(session, clip, tracks)
    return api.finished(reply.headers["location"])


def ranked(answer):
    return [match["track_id"] for match in answer["probes"][0]["matches"]]


def test_a_track_is_matched_in_other_cameras_at_its_own_time(api, scene):
    here, there = film(api, scene, "a"), film(api, scene, "b", 1)
    film(api, scene, "b", 60)
    reply = api.http.post("/identify", data={"track_id": here["track_ids"][1]})
    answer = reply.json()

    assert (reply.status_code, answer["status"], answer["align"]) == (200, "ready", "clock")
    assert answer["coverage"] == {"b": "searched"}
    [probe] = answer["probes"]
    assert (probe["track_id"], probe["outcome"]) == (here["track_ids"][1], "match")
    assert sorted(ranked(answer)) == there["track_ids"]
    assert [match["decision"] for match in probe["matches"]] == ["match", "no_match", "no_match"]
    best = probe["matches"][0]
    assert (best["track_id"], best["clip_id"], best["camera"]) == (there["track_ids"][1], there["id"], "b")
    assert (best["overlap_s"], best["shift_s"]) == pytest.approx((5, -1), abs=0.15)
    assert api.get(reply.headers["location"]) == answer
    assert list(api.items("/identifications", scene=scene)) == [answer]


def test_cues_and_top_k_narrow_the_answer_and_appearance_ignores_time(api, scene):
    here, now, later = film(api, scene, "a"), film(api, scene, "b"), film(api, scene, "c", 600)
    track_id = here["track_ids"][0]

    [by_pose] = api.identify(track_id=track_id, cues="pose", top_k=1)["probes"][0]["matches"]
    assert [cue for cue, distance in by_pose["distances"].items() if distance is not None] == ["pose"]
    by_looks = api.identify(track_id=track_id, cues="appearance")
    assert set(ranked(by_looks)[:2]) == {now["track_ids"][0], later["track_ids"][0]}
    assert by_looks["probes"][0]["outcome"] != "match"


def test_coverage_tells_not_found_from_not_looked_at(api, scene):
    here = film(api, scene, "a")
    film(api, scene, "b")
    film(api, scene, "c", 500)
    api.upload(nobody(), scene, "d", start=at(2))
    failed = api.upload(nobody(), scene, "e", start=at(2))
    with api.inside.db.write() as session:
        mark_failed(session, session.get(Clip, failed["id"]), "broken")

    coverage = {"b": "searched", "c": "no_footage", "d": "pending", "e": "failed"}
    assert api.identify(track_id=here["track_ids"][0])["coverage"] == coverage
    assert api.identify(track_id=here["track_ids"][0], align="search")["coverage"] == coverage | {
        "c": "searched"
    }


def test_a_gap_of_whole_hours_is_pointed_out_and_an_offset_cures_it(api, scene):
    here, there = film(api, scene, "a"), film(api, scene, "b", stated_s=7200)
    film(api, scene, "c", stated_s=5000)
    lost = api.identify(track_id=here["track_ids"][0])

    assert (lost["probes"][0]["outcome"], ranked(lost)) == ("too_little_evidence", [])
    assert len(lost["notes"]) == 2
    assert "Camera 'b' has footage 2 hours later" in lost["probes"][0]["reason"]
    assert "add -7200" in lost["notes"][1]

    api.http.put(f"/scenes/{scene}/cameras/b", json={"offset_s": -7200}).raise_for_status()
    found = api.identify(track_id=here["track_ids"][0])
    assert (found["notes"], found["probes"][0]["outcome"], ranked(found)[0]) == (
        [],
        "match",
        there["track_ids"][0],
    )


def test_a_track_that_crosses_a_join_is_matched_on_all_its_evidence(api, scene):
    there = film(api, scene, "b")
    stub = film(api, scene, "a", 5.6, length_s=0.2)
    assert api.identify(track_id=stub["track_ids"][0])["probes"][0]["outcome"] != "match"

    film(api, scene, "a", length_s=5.6)
    joined = api.identify(track_id=stub["track_ids"][0])
    assert (joined["probes"][0]["outcome"], ranked(joined)[0]) == ("match", there["track_ids"][0])


def test_a_person_is_one_probe_made_of_all_their_tracks(api, scene):
    early, late = film(api, scene, "a"), film(api, scene, "a", 100, length_s=5)
    others = [film(api, scene, "b"), film(api, scene, "c", 100)]
    person_id = make_person(api, [early["track_ids"][2], late["track_ids"][2]])
    answer = api.identify(person_id=person_id)

    assert [probe["track_id"] for probe in answer["probes"]] == [early["track_ids"][2]]
    assert set(ranked(answer)[:2]) == {clip["track_ids"][2] for clip in others}


def make_person(api, track_ids):
    with api.inside.db.write() as session:
        session.add(Person(id=track_ids[0], scene=session.get(TrackRow, track_ids[0]).clip.scene, number=1))
        session.execute(sa.update(TrackRow).where(TrackRow.id.in_(track_ids)).values(person_id=track_ids[0]))
    return track_ids[0]


def test_a_probe_videos_uncertain_matches_wait_for_a_verdict(api, scene):
    twins = film(api, scene, "a", 50, people=[PEOPLE[0]] * 2)
    answer = probe_video(api, scene, [PEOPLE[0].track(51, 55, clip_start_s=51)])
    [probe], queue = answer["probes"], f"/scenes/{scene}/review-queue"
    assert probe["outcome"] == "uncertain"
    with api.inside.db.read() as session:
        scene_id = find_scene(session, scene).id
    regroup_people(api.inside, scene_id)

    asked, other = zip(*(doubt["tracks"] for doubt in api.items(queue)), strict=True)
    assert [(each["track_id"], each["camera"]) for each in asked] == [(probe["track_id"], None)] * 2
    assert [each["track_id"] for each in other] == twins["track_ids"]
    assert (datetime.fromisoformat(asked[0]["starts_at"]) - NOON).total_seconds() == pytest.approx(
        51, abs=0.05
    )

    verdict = {"track_id": probe["track_id"], "other_track_id": other[0]["track_id"], "verdict": "reject"}
    api.http.post("/reviews", json=verdict).raise_for_status()
    assert len(list(api.items(queue))) == 1
    api.http.delete(f"/identifications/{answer['id']}").raise_for_status()
    assert not list(api.items(queue))


def test_a_probe_video_is_placed_in_time_and_never_joins_the_gallery(api, scene):
    here, there = film(api, scene, "a", length_s=20), film(api, scene, "b", length_s=20)
    before = api.identify(track_id=there["track_ids"][0], align="search")["probes"]
    seen = [person.track(7, 12, clip_start_s=7) for person in PEOPLE[:2]]
    answer = probe_video(api, scene, seen, camera="a")

    assert (answer["align"], answer["coverage"]) == ("search", {"b": "searched"})
    best = [probe["matches"][0] for probe in answer["probes"]]
    assert [match["track_id"] for match in best] == there["track_ids"][:2]
    assert [match["shift_s"] for match in best] == pytest.approx([7, 7], abs=0.07)
    assert api.identify(track_id=there["track_ids"][0], align="search")["probes"] == before
    assert [clip["id"] for clip in api.items("/clips", scene=scene)] == [here["id"], there["id"]]
    assert api.get(f"/tracks/{answer['probes'][0]['track_id']}")["camera"] is None


def test_a_probe_with_a_start_goes_by_its_cameras_clock(api, scene):
    there = film(api, scene, "b", 100)
    api.http.put(f"/scenes/{scene}/cameras/a", json={"offset_s": 60}).raise_for_status()
    answer = probe_video(api, scene, [PEOPLE[1].track(100, 105, clip_start_s=100)], camera="a", start=at(40))

    assert (answer["align"], answer["probes"][0]["outcome"]) == ("clock", "match")
    assert ranked(answer)[0] == there["track_ids"][1]


@pytest.mark.parametrize("choice", [{"point": "140,100"}, {"box": "115,45,50,110"}], ids=str)
def test_one_person_of_a_crowded_probe_is_chosen(api, scene, choice):
    there = film(api, scene, "b")
    answer = probe_video(api, scene, [person.track() for person in PEOPLE], at_s=2, **choice)

    assert len(answer["probes"]) == 1
    assert ranked(answer)[0] == there["track_ids"][1]


def test_an_empty_or_broken_probe_says_so(api, scene):
    film(api, scene, "b")
    empty, broken = probe_video(api, scene, []), probe_video(api, scene, None)
    missed = probe_video(api, scene, [PEOPLE[0].track()], at_s=1, point="900,100")

    assert (empty["status"], empty["probes"]) == ("ready", [])
    assert empty["notes"] == ["Nobody was found in the probe video."]
    assert (broken["status"], broken["error"]) == ("failed", "the decoder crashed")
    assert (missed["status"], missed["error"]) == ("failed", "Nobody was found at that point at 1 s.")


def test_an_answer_is_an_event(api, scene):
    here, there = film(api, scene, "a"), film(api, scene, "b")
    answer = api.identify(track_id=here["track_ids"][0])
    with api.inside.db.read() as session:
        event = session.scalars(sa.select(Event).where(Event.subject == answer["id"])).one()

    assert (event.type, event.scene.name, event.data["outcomes"]) == (
        "identification.completed",
        scene,
        ["match"],
    )
    assert [match["track_id"] for match in event.data["matches"]] == [there["track_ids"][0]]


@pytest.mark.parametrize(
    ("form", "status", "cause"),
    [
        ({}, 422, "exactly one"),
        ({"track_id": "x", "person_id": "y"}, 422, "exactly one"),
        ({"track_id": "x"}, 404, "no such track"),
        ({"person_id": "x"}, 404, "no such person"),
        ({"track_id": "x", "top_k": 101}, 422, "top_k"),
        ({"track_id": "x", "cues": ["pose", "face"]}, 422, "cues.1"),
        ({"track_id": "x", "wait_s": "nan"}, 422, "wait_s"),
        ({"track_id": "x", "start": at(0)}, 422, "start: only for a probe file"),
        ({"point": "1,2"}, 422, "at_s"),
        ({"box": "1,2,3", "at_s": 0}, 422, "box: must be 4 numbers"),
    ],
)
def test_a_bad_query_names_its_fault(api, form, status, cause):
    assert cause in problem(api.http.post("/identify", data=form), status)


def test_a_probe_needs_a_scene_that_exists_and_makes_none(api, scene):
    assert "scene: required" in problem(api.send("/identify", nobody()), 422)
    assert "no such scene" in problem(api.send("/identify", nobody(), scene=scene), 404)
    assert api.http.get(f"/scenes/{scene}").status_code == 404
