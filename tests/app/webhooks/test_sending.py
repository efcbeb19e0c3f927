import socket
import threading
import time
from contextlib import suppress

import pytest

from app.events.schemas import CloudEvent
from app.webhooks.sending import send
from app.webhooks.tables import Webhook
from tests.running import NOON
from tests.subscribers import Receiver

SECRET = "whsec_" + "c2VjcmV0" * 4
LOOPBACK = ["127.0.0.1"]
EVENT = CloudEvent(
    id="7", source="/scenes/h%C3%B6f", type="clip.ready", subject="c", time=NOON, scene="höf", data={}
)


def webhook(url: str) -> Webhook:
    return Webhook(id="w", url=url, secret=SECRET)


def test_a_call_is_a_signed_cloud_event():
    with Receiver() as receiver:
        assert send(webhook(receiver.url), EVENT, LOOPBACK) is None
    assert receiver.verified(SECRET, 1) == [EVENT.model_dump(mode="json")]
    [call] = receiver.calls
    assert call.headers["webhook-id"] == "w_7"
    assert call.headers["content-type"].startswith("application/cloudevents+json")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_a_failure_and_is_not_followed(status: int):
    with Receiver(lambda _: status) as receiver:
        assert "redirects are not followed" in send(webhook(receiver.url), EVENT, LOOPBACK)
    assert [call.path for call in receiver.calls] == ["/hook"]


def test_a_host_that_was_taken_off_the_list_gets_nothing():
    with Receiver() as receiver:
        assert "has not listed" in send(webhook(receiver.url), EVENT, ["wall.invalid"])
    assert receiver.calls == []


def test_a_proxy_in_the_environment_is_not_used(monkeypatch: pytest.MonkeyPatch):
    with Receiver() as receiver, Receiver() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        assert send(webhook(receiver.url), EVENT, LOOPBACK) is None
    assert (len(receiver.calls), proxy.calls) == (1, [])


@pytest.mark.parametrize(
    ("opening", "patience_s", "expected"),
    [
        (b"HTTP/1.1 200 OK\r\nEndless: ", 0.3, "The receiver did not answer in 0.3 s."),
        (b"HTTP/1.1 200 OK\r\n\r\n", 30, None),
    ],
)
def test_a_reply_that_never_ends_does_not_hold_the_worker(opening: bytes, patience_s: float, expected):
    def trickle() -> None:
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(opening)
            while connection.send(b"x"):
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        assert send(webhook(url), EVENT, LOOPBACK, patience_s) == expected
