"""Chromium, with every test failing on anything that the page logs as an error."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.waiting import PATIENCE_S


@pytest.fixture(scope="module")  # it holds this thread's event loop, which other tests need
def browser(program):
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])


@pytest.fixture
def errors():
    """What the page logged or threw. A test that causes some on purpose checks and clears them."""
    logged = []
    yield logged
    assert logged == []


@pytest.fixture
def page(browser, errors):
    # With reduced motion nothing plays unasked, which spares the CPU.
    options = {"locale": "en-US", "timezone_id": "UTC", "reduced_motion": "reduce"}
    with browser.new_context(viewport={"width": 1280, "height": 900}, **options) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda thrown: errors.append(thrown.error.stack))
        yield context.new_page()


@pytest.fixture
def visit(page, live):
    """Opens a link that signs in, with an admin key unless `scopes` are given."""

    def visit(*scopes, **route):
        key = live.key(*scopes)["Authorization"].removeprefix("Bearer ") if scopes else live.server.key
        page.goto(f"{live.server.url}/#{urlencode(route | {'key': key})}")

    return visit
