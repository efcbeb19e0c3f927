import threading
from collections.abc import Iterator

import pytest

from lab.servers import wait_until
from tests.actors import Actor
from tests.running import Json, Running, problem
from tests.service_fixtures import Start
from tests.subscribers import PATIENCE_S, Receiver, announce, events, revoke, stream
from workers.webhooks import retry_pause_s


@pytest.fixture(scope="module")
def hooked(start: Start) -> Iterator[Running]:
    with start(workers=1, webhook_hosts="127.0.0.1") as running:
        yield running


@pytest.fixture(autouse=True)
def _leave_no_webhook(hooked: Running) -> Iterator[None]:
    """One that stayed would go on calling a port that is no longer this test's."""
    yield
    for webhook in list(hooked.items("/webhooks")):
        hooked.http.delete(f"/webhooks/{webhook['id']}").raise_for_status()


def add(running: Running, receiver: Receiver, key: Json | None = None, **body: object) -> Json:
    return (
        running.http.post("/webhooks", json={"url": receiver.url, **body}, headers=key)
        .raise_for_status()
        .json()
    )


def once(running: Running, webhook: Json, **expected: object) -> Json:
    """The webhook, as soon as it has these values."""
    seen: Json = {}

    def matches() -> bool:
        seen.update(running.get(f"/webhooks/{webhook['id']}"))
        return seen.items() >= expected.items()

    wait_until(matches, PATIENCE_S, 0.05)
    return seen


def test_a_receiver_gets_what_the_stream_gives(hooked: Running, scene: str):
    announce(hooked, scene, "before the webhook")
    with Receiver() as receiver, stream(hooked.http, scene=scene) as messages:
        webhook = add(hooked, receiver, scenes=[scene], types=["clip.ready"])
        announce(hooked, f"{scene}-other", "another scene")
        announce(hooked, scene, "another type", kind="clip.failed")
        clip = hooked.plant(scene, "a", [Actor(1).track()])
        streamed = next(event for event in events(messages) if event["subject"] == clip["id"])
        assert receiver.verified(webhook["secret"], 1) == [streamed]


def test_a_receiver_that_was_down_gets_every_event_once_and_in_order(hooked: Running, scene: str):
    missed = [str(number) for number in range(60)]  # more than one job delivers
    with Receiver() as receiver, Receiver() as bystander:
        webhook, other = add(hooked, receiver, scenes=[scene]), add(hooked, bystander, scenes=[scene])
        announce(hooked, scene, "up")
        once(hooked, webhook, pending=0)
        receiver.__exit__()

        announce(hooked, scene, *missed)
        down = once(hooked, webhook, status="retrying")
        assert down["pending"] == 60 and "The connection failed" in down["error"]
        assert bystander.subjects(other["secret"], 61) == ["up", *missed]

        receiver.__enter__()
        once(hooked, webhook, status="active", pending=0, error=None)
        assert receiver.subjects(webhook["secret"], 61) == ["up", *missed]


def test_a_retry_has_the_same_id_and_a_fresh_signature(hooked: Running, scene: str):
    statuses = iter([500, 200, 200])
    with Receiver(lambda _: next(statuses)) as receiver:
        webhook = add(hooked, receiver, scenes=[scene])
        announce(hooked, scene, "first", "second")
        assert receiver.subjects(webhook["secret"], 3) == ["first", "first", "second"]
    refused, again, second = (call.headers for call in receiver.calls)
    assert refused["webhook-id"] == again["webhook-id"] != second["webhook-id"]
    assert refused["webhook-timestamp"] < again["webhook-timestamp"]


def test_an_event_erased_while_the_receiver_is_down_is_never_sent(hooked: Running, scene: str):
    receiver = Receiver()
    webhook = add(hooked, receiver, scenes=[scene], types=["clip.ready"])
    gone, kept = (hooked.plant(scene, camera, [Actor(1).track()]) for camera in "ab")
    hooked.http.delete(f"/clips/{gone['id']}").raise_for_status()
    once(hooked, webhook, status="retrying", pending=1)
    with receiver:
        once(hooked, webhook, pending=0)
    assert receiver.subjects(webhook["secret"], 1) == [kept["id"]]


def test_an_event_that_is_always_refused_can_be_skipped_and_replayed(hooked: Running, scene: str):
    announce(hooked, scene, "indigestible", "fine")
    with Receiver(lambda call: 400 if b"indigestible" in call.body else 200) as receiver:
        webhook = add(hooked, receiver, scenes=[scene], last_event_id="0")
        path, stuck_id = f"/webhooks/{webhook['id']}", receiver.verified(webhook["secret"], 1)[0]["id"]
        assert (
            once(hooked, webhook, status="retrying")["error"]
            == f"Event {stuck_id}: The receiver answered 400."
        )
        hooked.http.patch(path, json={"last_event_id": stuck_id}).raise_for_status()
        once(hooked, webhook, status="active", pending=0)
        assert receiver.subjects(webhook["secret"], 2)[-1] == "fine"

        receiver.calls.clear()
        receiver.answer = lambda _: 200
        hooked.http.patch(path, json={"last_event_id": "0"}).raise_for_status()
        assert receiver.subjects(webhook["secret"], 2) == ["indigestible", "fine"]


def test_a_webhook_sees_what_its_key_may_and_ends_with_it(hooked: Running, scene: str):
    key = hooked.key("admin", scenes=[scene])

    def revoke_midway(_: object) -> int:
        revoke(hooked, key)
        return 200

    with Receiver(revoke_midway) as receiver, Receiver() as witness:
        webhook = add(hooked, receiver, key)
        announce(hooked, f"{scene}-other", "hidden")
        announce(hooked, scene, "shown", "too late")
        once(hooked, webhook, status="stopped", pending=0)
        witness.verified(add(hooked, witness, scenes=[scene], last_event_id="0")["secret"], 2)
        assert receiver.subjects(webhook["secret"], 1) == ["shown"]


def test_a_delivery_cut_short_by_a_crash_is_made_again(hooked: Running, scene: str):
    restarted = threading.Event()
    with Receiver(lambda _: restarted.wait(PATIENCE_S) and 200) as receiver:
        webhook = add(hooked, receiver, scenes=[scene])
        announce(hooked, scene, "first", "second")
        receiver.verified(webhook["secret"], 1)
        hooked.server.kill()
        restarted.set()
        hooked.server.start()
        once(hooked, webhook, pending=0)
    assert receiver.subjects(webhook["secret"], 3) == ["first", "first", "second"]
    assert receiver.calls[0].headers["webhook-id"] == receiver.calls[1].headers["webhook-id"]


def test_who_may_manage_webhooks(hooked: Running, scene: str):
    limited, receiver = hooked.key("admin", scenes=[scene]), Receiver()
    own, operators = add(hooked, receiver, limited), add(hooked, receiver, scenes=[scene])
    assert [each["id"] for each in hooked.items("/webhooks")] == [own["id"], operators["id"]]
    assert [each["id"] for each in hooked.http.get("/webhooks", headers=limited).json()["items"]] == [
        own["id"]
    ]
    for method in ("GET", "PATCH", "DELETE"):
        problem(hooked.http.request(method, f"/webhooks/{operators['id']}", json={}, headers=limited), 404)
    problem(hooked.http.post("/webhooks", json={"url": receiver.url, "scenes": ["b"]}, headers=limited), 403)
    problem(hooked.http.post("/webhooks", json={"url": receiver.url}, headers=hooked.key("read")), 403)
    problem(hooked.http.post("/webhooks", json={"url": "http://wall.invalid/"}), 422)


def test_neither_the_secret_nor_the_path_is_logged(hooked: Running, scene: str):
    with Receiver(lambda _: 500) as receiver:
        receiver.url += "/private-token"
        webhook = add(hooked, receiver, scenes=[scene])
        announce(hooked, scene, "refused")
        assert "secret" not in once(hooked, webhook, status="retrying")
    [entry] = hooked.items("/audit", subject=webhook["id"])
    assert (entry["action"], entry["detail"]["host"]) == ("webhook.created", f"127.0.0.1:{receiver.port}")
    written = hooked.server.log.read_text() + hooked.http.get("/audit.csv").text
    assert "a webhook failed" in written
    assert webhook["secret"] not in written and "private-token" not in written


def test_pauses_double_up_to_a_minute():
    assert [retry_pause_s(failures) for failures in (0, 1, 2, 3, 7, 10**6)] == [0, 1, 2, 4, 60, 60]
