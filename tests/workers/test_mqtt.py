"""The tests share one service and one broker, and the last of them ends the publishing."""

import json
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import get_args

import jinja2
import pytest
from paho.mqtt.client import topic_matches_sub
from pydantic import AnyUrl, ValidationError

from app.events.log import EventType
from app.mqtt.connection import RefusedError, connect
from app.mqtt.topics import Message
from app.settings import Settings
from lab.servers import Worker, wait_until
from tests.actors import Actor
from tests.running import Running
from tests.service_fixtures import Start
from tests.subscribers import PATIENCE_S, Mosquitto, announce, events, revoke, stream

ODD_SCENE = "yard + gate #2 \ufffe"


@pytest.fixture(scope="module")
def broker(program: Callable[[str], str]) -> Iterator[Mosquitto]:
    program("mosquitto")
    with Mosquitto() as server:
        yield server


@pytest.fixture(scope="module")
def service(start: Start) -> Iterator[Running]:
    with start(workers=0) as running:
        yield running


@pytest.fixture(scope="module")
def key(service: Running) -> dict[str, str]:
    return service.key("read", scenes=["yard", ODD_SCENE])


@pytest.fixture(scope="module")
def workers(service: Running, broker: Mosquitto, key: dict[str, str]) -> Iterator[list[Worker]]:
    """Two, of which one publishes."""
    announce(service, "yard", "before MQTT was set up")
    settings = service.server.environment | {
        "CROSSVIEW_MQTT_URL": broker.url,
        "CROSSVIEW_MQTT_KEY": key["Authorization"].removeprefix("Bearer "),
        "CROSSVIEW_WORKER_TIMEOUT_S": "4",
    }
    with Worker(settings) as one, Worker(settings) as other:
        wait_until(lambda: service.http.get("/readyz").json().get("workers") == 2)
        wait_for_online(broker)
        yield [one, other]


def wait_for_online(broker: Mosquitto) -> None:
    with broker.listen("crossview/available") as receive:
        while receive().payload != b"online":
            pass


def subject(message) -> str:
    return json.loads(message.payload)["subject"]


@pytest.mark.usefixtures("workers")
def test_the_broker_gets_what_the_stream_gives_of_the_keys_scenes(service: Running, broker: Mosquitto):
    with broker.listen("crossview/scenes/#") as receive, stream(service.http, scene=ODD_SCENE) as messages:
        announce(service, "private", "hidden")
        announce(service, ODD_SCENE, "first", "second", kind="clip.failed")
        first, second = receive(), receive()
        assert json.loads(first.payload) == next(events(messages))
    assert subject(second) == "second"  # so only one of the workers publishes
    assert (first.topic, first.qos) == (
        "crossview/scenes/yard%20%2B%20gate%20%232%20%EF%BF%BE/clip.failed",
        1,
    )


@pytest.mark.usefixtures("workers")
def test_home_assistant_finds_an_entity_that_takes_the_events(service: Running, broker: Mosquitto):
    with broker.listen("homeassistant/event/#") as receive:
        discovered = receive()
    entity = json.loads(discovered.payload)
    assert (discovered.topic, discovered.retain) == ("homeassistant/event/crossview/events/config", True)
    assert entity["event_types"] == list(get_args(EventType))
    with broker.listen(entity["availability_topic"]) as receive:
        available = receive()
    assert (available.payload, available.retain) == (b"online", True)
    assert not topic_matches_sub(entity["state_topic"], entity["availability_topic"])

    with broker.listen(entity["state_topic"]) as receive:
        clip = service.plant("yard", "north", [Actor(1).track()])
        event = json.loads(receive().payload)
    templates = jinja2.Environment()
    templates.filters["to_json"] = json.dumps
    fired = json.loads(templates.from_string(entity["value_template"]).render(value_json=event))
    assert (fired["event_type"], fired["scene"], fired["clip_id"]) == ("clip.ready", "yard", clip["id"])


@pytest.mark.usefixtures("workers")
def test_a_broker_that_was_down_gets_every_event(service: Running, broker: Mosquitto):
    with broker.listen("crossview/scenes/yard/clip.failed") as receive:
        broker.stop()
        announce(service, "yard", *(missed := [str(number) for number in range(60)]), kind="clip.failed")
        broker.start()
        assert [subject(receive()) for _ in missed] == missed
    wait_for_online(broker)


def test_another_worker_goes_on_when_the_publisher_dies(service: Running, broker: Mosquitto, workers):
    def published_last(worker: Worker) -> str:
        lines = [line for line in worker.log.read_text().splitlines() if '"publishing over MQTT"' in line]
        return json.loads(lines[-1])["time"] if lines else ""

    with (
        broker.listen("crossview/available") as status,
        broker.listen("crossview/scenes/+/person.split") as receive,
    ):
        assert status().payload == b"online"
        max(workers, key=published_last).kill()
        assert status().payload == b"offline"
        announce(service, "yard", "meanwhile", kind="person.split")
        assert status().payload == b"online"
        assert subject(receive()) == "meanwhile"


def test_nothing_is_published_once_the_key_is_revoked(service: Running, broker: Mosquitto, workers, key):
    def logs() -> str:
        return "".join(worker.log.read_text() for worker in workers)

    with broker.listen("crossview/#") as receive:
        revoke(service, key)
        announce(service, "yard", "too late")
        heard = list(takewhile(lambda message: message.payload != b"offline", iter(receive, None)))
    assert [message.payload for message in heard if message.retain] == [b"online"]
    assert not any(b"too late" in message.payload for message in heard)
    wait_until(lambda: "CROSSVIEW_MQTT_KEY is not a valid key" in logs(), PATIENCE_S)
    assert broker.url not in logs() and broker.password not in logs()


def test_a_refusal_by_the_broker_is_named(broker: Mosquitto):
    will = Message("test/available", "offline")
    wrong = AnyUrl(f"mqtt://nobody:wrong@127.0.0.1:{broker.port}")
    with pytest.raises(RefusedError, match="the connection: Not authorized"), connect(wrong, "test", will):
        pass
    with connect(AnyUrl(broker.url), "test", will) as connection:
        with pytest.raises(RefusedError, match="the topic forbidden/topic: Not authorized"):
            connection.publish(Message("forbidden/topic", "lost, unless it is noticed"))
        connection.publish(Message("test/topic", "the connection still works"))


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"mqtt_url": "mqtt://broker.invalid"}, "mqtt_key"),
        ({"mqtt_url": "http://broker.invalid", "mqtt_key": "k"}, "mqtt_url"),
        ({"mqtt_prefix": "all/#"}, "mqtt_prefix"),
    ],
)
def test_a_mistaken_setting_stops_the_service_from_starting(settings: dict[str, str], fault: str):
    with pytest.raises(ValidationError, match=fault):
        Settings(**settings)
