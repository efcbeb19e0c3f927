import hashlib
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from cli.client import Client
from cli.tus import CHUNK_BYTES, send_resumably
from tests.padding import padded
from tests.videos import nobody

SIZE = 2 * CHUNK_BYTES + 1000


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (video := tmp_path / "large.mp4").write_bytes(padded(nobody(), SIZE))
    return video


@pytest.fixture
def bad_link(live_service):
    """A proxy that drops each connection short of one chunk. `carried` has the bytes of each."""

    def pump(source, target, limit=float("inf")):
        carried = 0
        with suppress(OSError):
            while carried < limit and (data := source.recv(2**16)):
                target.sendall(data)
                carried += len(data)
        return carried

    class Handler(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", live_service.port)) as service:
                threading.Thread(target=pump, args=(service, self.request), daemon=True).start()
                proxy.carried.append(pump(self.request, service, 0.7 * CHUNK_BYTES))
                service.shutdown(socket.SHUT_RDWR)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.carried = []
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.shutdown()


def test_a_large_file_gets_through_a_link_that_keeps_dropping(crossview, bad_link, large, scene):
    url = f"http://127.0.0.1:{bad_link.server_address[1]}"
    [clip] = crossview("upload", large, "--scene", scene, "--json", CROSSVIEW_URL=url).body["clips"]
    assert (clip["status"], clip["filename"]) == ("ready", "large.mp4")
    assert clip["sha256"] == hashlib.sha256(large.read_bytes()).hexdigest()
    assert len(bad_link.carried) >= 2


def test_a_later_run_goes_on_where_the_last_stopped(live, large, scene):
    digest = hashlib.sha256(large.read_bytes()).hexdigest()

    def run(progress):
        with Client(live.server.url, live.server.key) as client:
            return send_resumably(client, large, {"scene": scene, "camera": "a"}, "first edition", progress)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupt)
    original = large.read_bytes()
    large.write_bytes(bytes(CHUNK_BYTES) + original[CHUNK_BYTES:])  # would spoil the clip if it were sent
    clip = run(lambda _: None)
    assert clip["sha256"] == digest

    shares = []
    assert run(shares.append)["id"] == clip["id"]
    assert shares == [1]

    large.write_bytes(original)
    live.http.delete(f"/clips/{clip['id']}").raise_for_status()
    again = run(lambda _: None)
    assert (again["sha256"], again["id"] != clip["id"]) == (digest, True)
