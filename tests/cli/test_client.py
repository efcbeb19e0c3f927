import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cli.client import Client, path
from cli.errors import CommandError


def test_a_name_stays_one_segment():
    assert path("scenes", "a/b ?#%", "..", "v1.2") == "/scenes/a%2Fb%20%3F%23%25/%2E%2E/v1.2"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"CROSSVIEW_API_KEY": None}, "No usable API key"),
        ({"CROSSVIEW_API_KEY": "schlüssel"}, "No usable API key"),
        ({"CROSSVIEW_API_KEY": "wrong"}, "(HTTP 401). Set CROSSVIEW_API_KEY"),
        ({"CROSSVIEW_URL": "localhost:8000"}, "is not an address"),
        ({}, "There is no such scene (HTTP 404)."),
    ],
)
def test_a_mistake_is_one_line_that_names_it(crossview, variables, cause):
    [line] = crossview("people", "nowhere", status=1, **variables).stderr.strip().splitlines()
    assert cause in line


@pytest.fixture
def proxy():
    """Stands for whatever is in front of a service: it gives the replies in a list, one after another."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = replies.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with Client(f"http://127.0.0.1:{server.server_port}", "key") as client:
            yield client, replies
        server.shutdown()


def test_a_restart_is_ridden_out(proxy):
    client, replies = proxy
    replies += [(502, b"<html>"), (200, b'{"status": "queued"}'), (503, b""), (200, b'{"status": "ready"}')]
    assert client.finish("GET", "/clips/1") == {"status": "ready"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, b"<html>"), "did not answer as a crossview service"),
        ((413, b"<html>"), "HTTP 413"),
        ((200, b'{"status": "failed", "error": "It broke."}'), "It broke."),
    ],
)
def test_other_replies_are_explained(proxy, reply, cause):
    client, replies = proxy
    replies.append(reply)
    with pytest.raises(CommandError, match=cause):
        client.finish("GET", "/clips/1")


def test_no_service_is_said_at_once():
    with socket.socket() as ours:  # bound and not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{ours.getsockname()[1]}", "key")
        with client, pytest.raises(CommandError, match=r"No service answers .* `crossview serve`"):
            client.get("/session")


def test_a_wait_with_no_worker_says_so(api, capsys, monkeypatch):
    monkeypatch.setattr("cli.client._QUICK_POLLS", 0)
    with Client(api.server.url, api.server.key) as client:
        next(client.pauses())
    assert capsys.readouterr().err == "No worker has its models loaded (HTTP 503). Waiting.\n"
