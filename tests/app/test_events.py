import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import httpx
import pytest
from cloudevents.core.formats.json import JSONFormat

from app.events.log import emit
from app.keys.tables import Key
from app.scenes.service import find_scene
from lab.servers import Postgres
from tests.actors import Actor
from tests.running import Running, problem
from tests.service_fixtures import Start
from tests.subscribers import announce, events, revoke, stream

REPLAY = {"Last-Event-ID": "0"}


def subjects(messages, count: int) -> list[str]:
    return [event["subject"] for event in islice(events(messages), count)]


def test_a_message_is_a_cloud_event_with_its_id_and_type(api: Running, scene: str):
    name = f"{scene} #1 ü"
    with stream(api.http, scene=name) as messages:
        next(messages)
        clip = api.plant(name, "north", [Actor(1).track()])
        message = next(messages)
    event = JSONFormat().read(None, message["data"].encode())
    assert (event.get_id(), event.get_type()) == (message["id"], message["event"])
    assert (event.get_specversion(), event.get_type()) == ("1.0", "clip.ready")
    assert (event.get_subject(), event.get_extension("scene")) == (clip["id"], name)
    assert event.get_data() == {"clip_id": clip["id"], "camera": "north", "track_ids": clip["track_ids"]}
    assert api.get(event.get_source())["name"] == name


def test_proxies_are_told_not_to_buffer(api: Running):
    with api.http.stream("GET", "/events") as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        assert reply.headers["x-accel-buffering"] == "no"


def test_a_client_cut_off_before_its_first_event_misses_nothing(api: Running, scene: str):
    announce(api, scene, "before")
    with stream(api.http, scene=scene) as messages:
        place = next(messages)
    announce(api, scene, "while away")
    with stream(api.http, {"Last-Event-ID": place["id"]}, scene=scene) as messages:
        assert subjects(messages, 1) == ["while away"]


def test_replay_and_resume_cross_batches(api: Running, scene: str):
    sent = [str(number) for number in range(250)]
    announce(api, scene, *sent)
    with stream(api.http, scene=scene, after=0) as messages:
        first = list(islice(events(messages), 120))
    # A browser reconnects to the same address, so the header must win.
    with stream(api.http, {"Last-Event-ID": first[-1]["id"]}, scene=scene, after=0) as messages:
        assert [event["subject"] for event in first] + subjects(messages, 130) == sent


def test_an_id_beyond_the_log_hides_no_new_event(api: Running, scene: str):
    with stream(api.http, {"Last-Event-ID": "9" * 30}, scene=scene) as messages:
        announce(api, scene, "new")
        assert subjects(messages, 1) == ["new"]


def test_types_narrow_the_stream(api: Running, scene: str):
    for kind in ("clip.ready", "clip.failed", "person.linked", "review.recorded"):
        announce(api, scene, kind, kind=kind)
    with stream(api.http, REPLAY, scene=scene, type=["clip.failed", "review.recorded"]) as messages:
        assert subjects(messages, 2) == ["clip.failed", "review.recorded"]


def test_erased_clips_are_not_replayed_and_one_event_says_that_some_went(api: Running, scene: str):
    *gone, kept = (api.plant(scene, camera, [Actor(1).track()]) for camera in "abc")
    for clip in gone:
        api.http.delete(f"/clips/{clip['id']}").raise_for_status()
    announce(api, scene, "last")
    with stream(api.http, REPLAY, scene=scene) as messages:
        ready, erased, last = islice(events(messages), 3)
    assert (ready["subject"], last["subject"]) == (kept["id"], "last")
    assert (erased["type"], erased["data"]) == ("clips.erased", {})


def test_a_key_sees_only_its_scenes(api: Running, scene: str):
    key = api.key("read", scenes=[scene])
    with stream(api.http, key | REPLAY) as messages:
        announce(api, f"{scene}-other", "hidden")
        announce(api, scene, "shown")
        assert subjects(messages, 1) == ["shown"]
    problem(api.http.get("/events", params={"scene": f"{scene}-other"}, headers=key), 403)


def test_the_stream_ends_when_its_key_is_revoked(api: Running, scene: str):
    key = api.key("read")
    with stream(api.http, key) as messages:
        revoke(api, key)
        announce(api, scene, "too late")
        assert list(events(messages)) == []


def test_a_quiet_stream_ends_when_its_key_expires(api: Running):
    key = api.key("read")
    key_id = api.http.get("/session", headers=key).json()["id"]
    with stream(api.http, key) as messages:
        with api.inside.db.write() as session:  # only now, so that a slow machine cannot open it too late
            session.get(Key, key_id).expires_at = time.time() + 0.5
        assert list(events(messages)) == []
    problem(api.http.get("/events", headers=key), 401)


def test_a_browser_follows_with_its_cookie_until_it_signs_out(api: Running, scene: str):
    with httpx.Client(base_url=api.server.url, timeout=60, trust_env=False) as browser:
        browser.post("/session", headers=api.key("read")).raise_for_status()
        with stream(browser, scene=scene) as messages:
            announce(api, scene, "signed in")
            assert subjects(messages, 1) == ["signed in"]
            browser.delete("/session", headers={"Sec-Fetch-Site": "same-origin"}).raise_for_status()
            announce(api, scene, "signed out")
            assert list(events(messages)) == []


@pytest.mark.parametrize(
    ("headers", "query"),
    [({"Last-Event-ID": "soon"}, {}), ({"Last-Event-ID": "-1"}, {}), ({}, {"type": "clip.redy"})],
)
def test_a_bad_request_is_refused_before_the_stream_begins(api: Running, headers, query):
    problem(api.http.get("/events", headers=headers, params=query), 422)


def test_the_stream_needs_the_scope_read(api: Running):
    problem(api.http.get("/events", headers=api.key("upload", "identify")), 403)


def test_on_postgresql_neither_slow_commits_nor_an_outage_skip_an_event(start: Start, postgres: Postgres):
    def write(writer: int) -> None:
        for number in range(3):
            with running.inside.db.write() as session:
                emit(session, "clip.ready", find_scene(session, "yard").id, f"{writer}-{number}", {}, [])
                # The first writer holds its id, uncommitted, while the others could take later ones.
                time.sleep(0 if writer else 0.3)

    with start(workers=0, database_url=postgres.new_database()) as running:
        announce(running, "yard", "makes the scene")
        with stream(running.http) as messages, ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(4)))
            announce(running, "yard", "last")
            seen = []
            while (event := next(events(messages)))["subject"] != "last":
                seen.append(event)
            assert len({event["subject"] for event in seen}) == len(seen) == 12
            assert seen == sorted(seen, key=lambda event: int(event["id"]))

            postgres.stop()
            time.sleep(0.3)  # longer than the stream's pause between looks
            postgres.start()
            announce(running, "yard", "after the outage")
            assert json.loads(next(messages)["data"])["subject"] == "after the outage"
