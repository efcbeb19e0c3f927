"""The compact view in other sites' frames, and the page's own policy."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect
from pydantic import ValidationError

from app.dashboard.settings import DashboardSettings
from tests.actors import Actor
from tests.filmed import film
from tests.running import problem


class Host(BaseHTTPRequestHandler):
    """Another dashboard: a page that frames the address in its query."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<iframe src="{unquote(self.path[2:])}" width=560 height=240></iframe>'.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def host_ports():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Host) as one,
        ThreadingHTTPServer(("127.0.0.1", 0), Host) as two,
    ):
        for server in (one, two):
            threading.Thread(target=server.serve_forever, daemon=True).start()
        yield one.server_port, two.server_port
        for server in (one, two):
            server.shutdown()


def test_only_listed_origins_may_frame_only_the_compact_view(page, start, host_ports, errors):
    listed, unlisted = host_ports
    same_site, other_site = f"http://127.0.0.1:{listed}", f"http://localhost:{listed}"
    with start(workers=0, embed_origins=f"{same_site},{other_site}") as running:
        (probe,) = film(running, "yard", "a", [Actor(1).track(view=1)])["track_ids"]
        other, _ = film(running, "yard", "<i>b</i>", [Actor(1).track(), Actor(4).track()])["track_ids"]
        running.http.post("/reviews", json={"track_id": probe, "other_track_id": other, "verdict": "reject"})
        embed = f"{running.server.url}/embed%23identification={running.identify(track_id=probe)['id']}"
        frame = page.frame_locator("iframe")

        def expect_the_match():
            expect(frame.locator(".summary")).to_contain_text("a and <i>b</i>")
            expect(frame.locator(".summary")).to_contain_text("Rejected by")
            expect(frame.get_by_role("heading")).to_contain_text("the same person")
            assert frame.locator("video").evaluate("video => video.play().then(() => video.duration)") > 3

        key = running.key("read", scenes=["yard"])["Authorization"].removeprefix("Bearer ")
        page.goto(f"{other_site}/?{embed}&key={key}")
        expect_the_match()
        assert page.context.cookies() == []

        page.goto(f"{running.server.url}/#key={key}")
        expect(page.get_by_role("link", name="yard")).to_be_visible()
        page.goto(f"{same_site}/?{embed}")
        expect_the_match()

        page.goto(f"{other_site}/?{embed}")
        expect(frame.get_by_role("alert")).to_contain_text("give this frame's address a valid key")
        assert "401" in errors.pop()

        for address in (f"http://127.0.0.1:{unlisted}/?{embed}", f"{same_site}/?{running.server.url}/"):
            with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
                page.goto(address)
            errors.pop()


@pytest.mark.parametrize("origin", ["*", "wall.example", "https://wall.example/page", "https://a;script-src"])
def test_an_embedding_origin_must_be_an_origin(origin):
    with pytest.raises(ValidationError, match="is not an origin"):
        DashboardSettings(embed_origins=origin)


def test_only_the_pages_own_files_are_served(api):
    assert "default-src 'none'; script-src 'self';" in api.http.get("/").headers["content-security-policy"]
    assert api.http.get("/static/main.js").headers["content-type"].startswith("text/javascript")
    for name in ("%2e%2e/files.py", "lib", "index.html"):  # the last would come without its policy
        problem(api.http.get(f"/static/{name}"), 404)
