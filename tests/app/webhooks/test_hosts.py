"""The list is compared with an address's text, so nothing here is looked up or connected to."""

import pytest
from pydantic import ValidationError

from app.settings import Settings
from app.webhooks.hosts import parse_url, refusal
from tests.running import Running, problem

LISTED = ["Wall.invalid", "door.invalid:8123", "safe.invalid:443", "[::1]:9000", "tür.invalid"]


@pytest.mark.parametrize(
    "url",
    [
        "http://wall.invalid/hook",
        "https://WALL.invalid:8443/hook?token=1",
        "http://door.invalid:8123/",
        "https://safe.invalid",
        "http://[::1]:9000/",
        "http://xn--tr-xka.invalid/",
    ],
)
def test_a_listed_host_is_allowed(url: str):
    assert refusal(url, LISTED) is None
    assert "CROSSVIEW_WEBHOOK_HOSTS" in refusal(url, [])


@pytest.mark.parametrize(
    "url",
    [
        "http://other.invalid/wall.invalid",
        "http://other.invalid#@wall.invalid",
        "http://wall.invalid.other.invalid/",
        "http://sub.wall.invalid/",
        "http://firewall.invalid/",
        "http://door.invalid/",
        "http://door.invalid:22/",
        "http://safe.invalid/",
    ],
)
def test_any_other_host_or_port_is_refused(url: str):
    assert "has not listed" in refusal(url, LISTED)


@pytest.mark.parametrize(
    "url",
    [
        "wall.invalid/hook",
        "ftp://wall.invalid/",
        "http:///hook",
        "http://wall.invalid@other.invalid/",
        "http://wall.invalid:port/",
        "http://wall.invalid:0/",
        "http://wall.invalid:70000/",
        "http://xn--a.invalid/",
    ],
)
def test_an_unusable_address_is_an_error(url: str):
    with pytest.raises(ValueError):
        parse_url(url)


@pytest.mark.parametrize(
    "entry", ["http://wall.invalid", "wall.invalid/hook", "*", "*.invalid", ":80", "a:b"]
)
def test_a_mistaken_entry_stops_the_service_from_starting(entry: str, monkeypatch: pytest.MonkeyPatch):
    monkeypatch.setenv("CROSSVIEW_WEBHOOK_HOSTS", f"door.invalid, {entry}")
    with pytest.raises(ValidationError, match="HOST:PORT"):
        Settings()


def test_by_default_no_host_is_allowed(api: Running):
    detail = problem(api.http.post("/webhooks", json={"url": "http://wall.invalid/hook"}), 422)
    assert detail == "url: The operator has not listed wall.invalid in CROSSVIEW_WEBHOOK_HOSTS."
    assert api.get("/webhooks")["items"] == []
