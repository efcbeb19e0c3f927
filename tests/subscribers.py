"""The far ends of the hooks, all on loopback: a stream's reader, a webhook's receiver and an MQTT broker."""

import json
import os
import queue
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import quote

import httpx
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from standardwebhooks import Webhook

from app.events.log import EventType, emit
from app.keys.tables import Key
from app.scenes.service import ensure_scene
from lab.servers import Server, find_program, free_port, wait_until
from tests.running import Json, Running

PATIENCE_S = 60


def announce(running: Running, scene: str, *subjects: str, kind: EventType = "clip.ready") -> None:
    """Log events that tell of nothing, so that a test knows every one."""
    with running.inside.db.write() as session:
        for subject in subjects:
            emit(session, kind, ensure_scene(session, Key(scenes=[]), scene).id, subject, {}, [])


def revoke(running: Running, key: dict[str, str]) -> None:
    key_id = running.http.get("/session", headers=key).json()["id"]
    running.http.delete(f"/keys/{key_id}").raise_for_status()


@contextmanager
def stream(http: httpx.Client, headers: Any = None, **query: Any) -> Iterator[Iterator[dict[str, str]]]:
    """The messages of `GET /events`, each as its fields."""

    def messages(lines: Iterator[str]) -> Iterator[dict[str, str]]:
        fields, pings = {}, 0
        for line in lines:
            if line.startswith(":"):
                assert (pings := pings + 1) < 4, "only pings came"
            elif line:
                fields.update([line.split(": ", 1)])
            elif fields:
                yield fields
                fields = {}

    with http.stream("GET", "/events", headers=headers, params=query) as reply:
        yield messages(reply.raise_for_status().iter_lines())


def events(messages: Iterator[dict[str, str]]) -> Iterator[Json]:
    return (json.loads(message["data"]) for message in messages if "data" in message)


@dataclass(frozen=True)
class Call:
    path: str
    headers: dict[str, str]
    body: bytes


class Receiver:
    """Keeps every call, and gives the status that `answer` returns. It can be entered again on its port."""

    def __init__(self, answer: Callable[[Call], int] = lambda _: 204) -> None:
        self.answer, self.port = answer, free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook"
        self.calls: list[Call] = []

    def verified(self, secret: str, count: int) -> list[Json]:
        """The events of all calls, once there are so many, with their signatures checked."""
        wait_until(lambda: len(self.calls) >= count, PATIENCE_S, 0.02)
        return [Webhook(secret).verify(call.body, call.headers) for call in self.calls]

    def subjects(self, secret: str, count: int) -> list[str]:
        return [event["subject"] for event in self.verified(secret, count)]

    def __enter__(self) -> Self:
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                receiver.calls.append(call := Call(self.path, dict(self.headers), body))
                self.send_response(receiver.answer(call))
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def do_GET(self) -> None:  # what a followed redirect would turn into
                self.do_POST()

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class Mosquitto(Server):
    """A broker with one user, who may use any topic but those under `forbidden/`.

    Subscriptions outlast a restart, so that a test can see what was sent before it connected again.
    """

    user, password = "cross view", "p@ss/w:rd"

    def __init__(self) -> None:
        self._program = find_program("mosquitto")
        super().__init__()
        self.port = free_port()
        self.url = f"mqtt://{quote(self.user)}:{quote(self.password, safe='')}@127.0.0.1:{self.port}"
        add_user = [find_program("mosquitto_passwd"), "-b", "-c", "users", self.user, self.password]
        subprocess.run(add_user, cwd=self.folder, check=True)
        (self.folder / "rules").write_text(f"user {self.user}\ntopic readwrite #\ntopic deny forbidden/#\n")
        settings = [f"listener {self.port} 127.0.0.1", "password_file users", "acl_file rules"]
        settings += ["persistence true", *["user root"] * (os.geteuid() == 0)]
        (self.folder / "settings").write_text("\n".join(settings) + "\n")

    def launch(self) -> None:
        self.spawn([self._program, "-c", "settings"], cwd=self.folder)

    def ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def listen(self, topic: str) -> Iterator[Callable[[], MQTTMessage]]:
        """Subscribe, and give a function that waits for the next message."""
        inbox: queue.Queue[MQTTMessage] = queue.Queue()
        subscribed = threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, os.urandom(8).hex(), clean_session=False)
        client.username_pw_set(self.user, self.password)
        client.on_message = lambda _client, _data, message: inbox.put(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        try:
            assert subscribed.wait(PATIENCE_S)
            yield lambda: inbox.get(timeout=PATIENCE_S)
        finally:
            client.disconnect()
            client.loop_stop()
