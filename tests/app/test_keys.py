import json
import subprocess
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import sqlalchemy as sa

from app.keys.tables import BrowserSession, Key
from lab.servers import COMMAND
from tests.running import problem
from tests.videos import nobody


@pytest.fixture
def browser(api):
    with httpx.Client(base_url=api.server.url, trust_env=False) as client:
        yield client


def command(api, *arguments):
    return subprocess.run(
        [*COMMAND, "keys", *arguments], env=api.server.environment, capture_output=True, text=True
    )


def test_the_command_makes_lists_and_revokes_a_key(api, scene):
    made = command(api, "create", scene, "--scope", "read", "--scene", "yard", "--expires-in-days", "2")
    headers = {"Authorization": f"Bearer {made.stdout.strip()}"}
    own = api.http.get("/session", headers=headers).json()
    assert (own["name"], own["scopes"], own["scenes"]) == (scene, ["read"], ["yard"])
    assert own in json.loads(command(api, "list", "--json").stdout)

    assert command(api, "revoke", scene).returncode == 0
    problem(api.http.get("/session", headers=headers), 401)
    refused = command(api, "create", "x", "--scope", "root")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("Error: scopes: Input should be 'upload'")


def test_no_secret_is_stored_or_logged(api, browser):
    secret = api.key("read")["Authorization"].split()[1]
    cookie = browser.post("/session", headers={"Authorization": f"Bearer {secret}"}).cookies[
        "crossview_session"
    ]
    with api.inside.db.read() as session:
        rows = [session.execute(sa.select(table.__table__)).all() for table in (Key, BrowserSession)]

    kept = (
        str(rows) + api.server.log.read_text() + api.http.get("/audit.csv").text + api.http.get("/keys").text
    )
    assert secret not in kept
    assert cookie not in kept


def test_a_key_expires(api):
    tomorrow, yesterday = ((datetime.now(UTC) + timedelta(days)).isoformat() for days in (1, -1))
    headers = api.key("read", expires_at=tomorrow)
    key_id = api.http.get("/session", headers=headers).json()["id"]
    with api.inside.db.write() as session:
        session.get(Key, key_id).expires_at = time.time()

    refused = api.http.get("/clips", headers=headers)
    problem(refused, 401)
    assert refused.headers["www-authenticate"] == "Bearer"
    stale = {"name": "stale", "scopes": ["read"], "expires_at": yesterday}
    assert "future" in problem(api.http.post("/keys", json=stale), 422)


def test_a_narrow_key_follows_only_its_own_work(api, scene):
    mine, theirs = api.key("upload", "identify"), api.key("upload", "identify")
    clip = api.send("/clips", nobody(), mine, scene=scene, camera="a")
    query = api.send("/identify", nobody(), mine, scene=scene, wait_s=0)

    for path in (clip.headers["location"], query.headers["location"]):
        assert api.http.get(path, headers=mine).status_code == 200
        problem(api.http.get(path, headers=theirs), 403)
    problem(api.http.put(f"/scenes/{scene}", json={"retention_s": 1}, headers=mine), 403)
    problem(api.http.patch(clip.headers["location"], json={"hold": False}, headers=mine), 403)


def test_a_session_stands_for_its_key_until_either_ends(api, browser):
    own_page, headers = {"Sec-Fetch-Site": "same-origin"}, api.key("read")
    signed_in = browser.post("/session", headers=headers)
    assert {"HttpOnly", "SameSite=strict"} <= set(signed_in.headers["set-cookie"].split("; "))
    assert browser.get("/clips").status_code == 200
    problem(browser.delete("/clips/x", headers=own_page), 403)
    problem(browser.post("/session", headers=own_page), 403)

    kept = {"Cookie": signed_in.headers["set-cookie"].split(";")[0]}
    assert browser.delete("/session", headers=own_page).status_code == 204
    problem(browser.get("/clips", headers=kept), 401)

    browser.post("/session", headers=headers)
    api.http.delete(f"/keys/{signed_in.json()['id']}").raise_for_status()
    problem(browser.get("/clips"), 401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "OWN"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 401),
        ({"Sec-Fetch-Site": "same-site"}, 401),
        ({"Origin": "https://wall.example"}, 401),
        ({"Origin": "null"}, 401),
        ({}, 401),
    ],
    ids=str,
)
def test_a_cookie_changes_things_only_from_our_own_page(api, browser, scene, headers, status):
    browser.post("/session", headers=api.key("admin"))
    headers = {name: value.replace("OWN", api.server.url) for name, value in headers.items()}
    assert browser.put(f"/scenes/{scene}", json={}, headers=headers).status_code == status


def test_only_listed_origins_may_call_and_never_with_cookies(browser):
    def ask(origin):
        wish = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        return browser.options("/clips", headers={"Origin": origin, **wish}).headers

    assert ask("https://wall.example")["access-control-allow-origin"] == "https://wall.example"
    assert "access-control-allow-credentials" not in ask("https://wall.example")
    assert "access-control-allow-origin" not in ask("https://other.example")
