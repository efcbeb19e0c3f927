"""A new version of a method: clips are analysed again, and what the user gave or was given stays."""

from dataclasses import replace

import sqlalchemy as sa

from app.clips.analysis import mark_ready
from app.scenes.service import find_scene
from app.tables import Clip
from tests.actors import VERSION, Actor
from tests.people import TEAM, film, people
from tests.running import problem
from tests.videos import nobody
from workers.housekeeping import upgrade_features
from workers.people import regroup_people

EARLIER = f"{VERSION.partition('-')[0]}-0"


def outdate(api, *conditions):
    with api.inside.db.write() as session:
        session.execute(sa.update(Clip).where(*conditions).values(version=EARLIER))


def regroup(api, scene):
    with api.inside.db.read() as session:
        scene_id = find_scene(session, scene).id
    regroup_people(api.inside, scene_id)
    return people(api, scene)


def analyse_again(api, clip_id, tracks):
    """As a new version would: the same people, in another order and with slightly other boxes."""
    with api.inside.db.write() as session:
        mark_ready(session, session.get(Clip, clip_id), [replace(t, boxes=t.boxes + 2) for t in tracks[::-1]])
    return sorted(track["id"] for track in api.get(f"/clips/{clip_id}")["tracks"])[::-1]


def test_features_of_an_earlier_version_are_never_compared_and_are_made_again(api, scene):
    new, old, _ = (api.plant(scene, camera, [Actor(1).track()]) for camera in "abc")
    [person_id] = regroup(api, scene)
    outdate(api, Clip.scene.has(name=scene), Clip.id != new["id"])

    for _ in ("before a worker has started", "and after"):
        for query in ({"track_id": new["track_ids"][0]}, {"person_id": person_id, "align": "search"}):
            answer = api.identify(**query)
            assert (answer["coverage"], answer["probes"][0]["matches"]) == (
                dict.fromkeys("bc", "pending"),
                [],
            )
        refused = api.http.post("/identify", data={"track_id": old["track_ids"][0]})
        assert "analysed again" in problem(refused, 409)
        upgrade_features(api.inside)
    assert [clip["status"] for clip in api.items("/clips", scene=scene)] == ["ready", "queued", "queued"]


def test_a_probe_video_of_an_earlier_version_must_be_sent_again(api, scene):
    api.plant(scene, "a", [Actor(1).track()])
    clip_id = api.send("/identify", nobody(), scene=scene, wait_s=0).json()["clip_id"]
    [track_id] = analyse_again(api, clip_id, [Actor(1).track()])
    outdate(api, Clip.id == clip_id)
    assert EARLIER in problem(api.http.post("/identify", data={"track_id": track_id}), 409)


def test_people_verdicts_clocks_and_holds_outlast_a_new_version(api, scene):
    own, theirs = film(api, scene, "a", 0, 4), film(api, scene, "b", 0, 4, clock_error_s=3)
    first, second = (clip["id"] for clip in api.items("/clips", scene=scene))
    api.http.put(f"/scenes/{scene}/cameras/b", json={"offset_s": -3}).raise_for_status()
    api.http.patch(f"/clips/{first}", json={"hold": True}).raise_for_status()
    verdict = {"track_id": own[0], "other_track_id": theirs[0], "verdict": "reject"}
    api.http.post("/reviews", json=verdict).raise_for_status()
    before = regroup(api, scene)
    assert len(before) == 4

    outdate(api, Clip.id.in_([first, second]))
    upgrade_features(api.inside)
    assert regroup(api, scene) == before
    # A stranger is numbered while someone seen only in the other camera still waits.
    *again, stranger = analyse_again(api, first, [actor.track() for actor in (*TEAM, Actor(9))])
    regroup(api, scene)
    again += analyse_again(api, second, [actor.track(view=1) for actor in TEAM])
    after = regroup(api, scene)

    successor = dict(zip(own + theirs, again, strict=True))
    assert after.pop(api.get(f"/tracks/{stranger}")["person_id"]) == [stranger]
    assert {person: set(tracks) for person, tracks in after.items()} == {
        person: {successor[track] for track in tracks} for person, tracks in before.items()
    }
    assert [person["number"] for person in api.items(f"/scenes/{scene}/people")] == [1, 2, 3, 4, 5]
    [review] = api.items(f"/scenes/{scene}/reviews")
    assert (review["track_id"], review["other_track_id"]) == (successor[own[0]], successor[theirs[0]])
    assert api.get(f"/scenes/{scene}")["cameras"][1]["offset_s"] == -3
    assert api.get(f"/clips/{first}")["hold"]
