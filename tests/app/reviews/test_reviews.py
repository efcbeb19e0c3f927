from dataclasses import replace

from app.clips.analysis import mark_ready
from app.tables import Clip
from tests.actors import Actor
from tests.people import TEAM, events, film, people
from tests.running import problem


def review(running, one, other, verdict, headers=None):
    body = {"track_id": one, "other_track_id": other, "verdict": verdict}
    return running.http.post("/reviews", json=body, headers=headers)


def together(running, scene, *track_ids):
    return any(set(track_ids) <= set(tracks) for tracks in people(running, scene).values())


def test_a_verdict_is_signed_obeyed_replaced_and_withdrawn(live, scene):
    one, other = film(live, scene, "a", 0, 4)[0], film(live, scene, "b", 0, 4)[0]
    assert together(live, scene, one, other)
    given = review(live, one, other, "reject", live.key("review"))
    assert (given.status_code, given.json()["reviewer"]) == (201, "review")
    assert events(live, scene, "review.recorded") == [given.json()]
    assert not together(live, scene, one, other)

    confirmed = review(live, other, one, "confirm").json()
    assert list(live.items(f"/scenes/{scene}/reviews", track_id=one)) == [confirmed]
    assert together(live, scene, one, other)

    rejected = review(live, one, other, "reject").json()
    assert not together(live, scene, one, other)
    assert live.http.delete(f"/reviews/{rejected['id']}").status_code == 204
    assert together(live, scene, one, other)
    assert not list(live.items(f"/scenes/{scene}/reviews"))


def test_uncertain_matches_queue_until_someone_decides(live, scene):
    (probe,) = live.plant(scene, "a", [Actor(1).track(view=1)])["track_ids"]
    live.plant(scene, "b", [Actor(1).track(), Actor(1).track()])
    assert len(people(live, scene)) == 3
    (doubt,) = live.items(f"/scenes/{scene}/review-queue")
    assert round(doubt["probability"], 1) == 0.5
    assert [track["camera"] for track in doubt["tracks"]] == ["a", "b"]
    review(live, probe, doubt["tracks"][1]["track_id"], "confirm").raise_for_status()
    assert len(people(live, scene)) == 2
    assert not list(live.items(f"/scenes/{scene}/review-queue"))


def test_a_verdict_survives_a_new_analysis_and_goes_with_its_clip(live, scene):
    one, other = film(live, scene, "a", 0, 4)[1], film(live, scene, "b", 0, 4)[1]
    clip_id = review(live, one, other, "reject").json()["other_clip_id"]
    again = [actor.track(0.5, 4, fps=10) for actor in TEAM[::-1]]
    with live.inside.db.write() as session:
        mark_ready(session, session.get(Clip, clip_id), [replace(t, boxes=t.boxes + 3) for t in again])
    successor = sorted(track["id"] for track in live.get(f"/clips/{clip_id}")["tracks"])[1]
    assert [each["other_track_id"] for each in live.items(f"/scenes/{scene}/reviews")] == [successor]
    assert len(people(live, scene)) == 4
    assert not together(live, scene, one, successor)

    live.http.delete(f"/clips/{clip_id}").raise_for_status()
    assert (list(live.items(f"/scenes/{scene}/reviews")), events(live, scene, "review.recorded")) == ([], [])


def test_impossible_or_unauthorised_verdicts_are_refused(api, scene):
    one, beside, _ = film(api, scene, "a", 0, 4)
    elsewhere = film(api, f"{scene}-2", "a", 0, 4)[0]
    assert "same time" in problem(review(api, one, beside, "confirm"), 409)
    assert "differ" in problem(review(api, one, one, "confirm"), 422)
    assert "scenes" in problem(review(api, one, elsewhere, "confirm"), 422)
    problem(review(api, one, "nobody", "reject"), 404)
    problem(review(api, one, beside, "maybe"), 422)
    made = review(api, one, beside, "reject").json()
    for headers in (api.key("read"), api.key("review", scenes=["other"])):
        problem(review(api, one, beside, "reject", headers), 403)
        problem(api.http.delete(f"/reviews/{made['id']}", headers=headers), 403)
