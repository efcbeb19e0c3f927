"""Running services: on SQLite and a folder, or with TEST_SETUP=postgres on PostgreSQL and S3."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

import pytest

from lab.servers import Service
from tests.running import Running

Start = Callable[..., AbstractContextManager[Running]]


@pytest.fixture(scope="session")
def new_setup(request: pytest.FixtureRequest) -> Callable[[], dict[str, str]]:
    """Makes the settings of an empty database and an empty store."""
    if os.environ.get("TEST_SETUP") != "postgres":
        return dict
    postgres, s3 = request.getfixturevalue("postgres"), request.getfixturevalue("s3")
    return lambda: {
        "CROSSVIEW_DATABASE_URL": postgres.new_database(),
        "CROSSVIEW_STORAGE_URL": s3.new_bucket(),
        **s3.environment,
    }


@pytest.fixture(scope="session")
def start(new_setup: Callable[[], dict[str, str]]) -> Start:
    """`with start(workers=1, max_side_px=100) as running:` is a service with settings of its own."""

    @contextmanager
    def start(workers: int, environment: Mapping[str, str] = {}, **settings: object) -> Iterator[Running]:
        named = {f"CROSSVIEW_{name.upper()}": str(value) for name, value in settings.items()}
        with Service({**new_setup(), **environment, **named}, workers) as server, Running(server) as running:
            yield running

    return start


@pytest.fixture(scope="session")
def api(start: Start) -> Iterator[Running]:
    """The API with no worker, so whatever is queued stays so. Tests share it, each with its own scene."""
    with start(workers=0, cors_origins="https://wall.example") as running:
        yield running


@pytest.fixture(scope="session")
def live(live_service: Service) -> Iterator[Running]:
    """The API with a worker, shared in the same way."""
    with Running(live_service) as running:
        yield running


@pytest.fixture
def scene() -> str:
    return f"scene-{secrets.token_hex(4)}"
