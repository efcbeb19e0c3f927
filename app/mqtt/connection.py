"""One connection to a broker, driven by the caller's thread.

It never reconnects, because paho would then resend from its own queue, erased events included.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTv5, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import AnyUrl

from app.mqtt.topics import Message

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_PATIENCE_S = 10
_KEEPALIVE_S = 30


class RefusedError(ConnectionError):
    """The broker answered no, as to a wrong password or a forbidden topic."""


class Connection:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._answers: list[ReasonCode] = []
        client.on_connect = client.on_publish = lambda _client, _data, _id, code, _more: self._answers.append(
            code
        )

    def publish(self, message: Message) -> None:
        """Return once the broker has the message. Raises OSError otherwise."""
        self._client.publish(message.topic, message.payload, qos=1, retain=message.retain)
        self.expect_answer(f"the topic {message.topic}")

    def idle(self, at_most_s: float) -> None:
        """Keep the connection alive for a moment. Raises OSError if it is lost."""
        result = self._client.loop(at_most_s)
        if result != MQTTErrorCode.MQTT_ERR_SUCCESS and not self._answers:  # a refusal also closes it
            raise ConnectionError(error_string(result))

    def expect_answer(self, about: str) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not self._answers:
            if time.monotonic() > deadline:
                raise TimeoutError(f"no answer about {about} in {_PATIENCE_S} s")
            self.idle(1)
        if (answer := self._answers.pop()).is_failure:
            raise RefusedError(f"the broker refused {about}: {answer}")


@contextmanager
def connect(url: AnyUrl, client_id: str, will: Message) -> Iterator[Connection]:
    """However the block ends, the broker publishes the `will`."""
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, reconnect_on_failure=False)
    client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
    if url.username:
        client.username_pw_set(unquote(url.username), url.password and unquote(url.password))
    if url.scheme == "mqtts":
        client.tls_set()
    connection = Connection(client)
    client.connect((url.host or "").strip("[]"), url.port or _PORTS[url.scheme], _KEEPALIVE_S)
    try:
        connection.expect_answer("the connection")
        yield connection
    finally:
        if socket := client.socket():
            socket.close()  # a proper goodbye would cancel the will
