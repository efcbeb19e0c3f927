"""What every test folder shares: outside material, outside programs, and the rule on skipping."""

from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import pytest
from hypothesis import settings

from lab.servers import S3, Postgres, Service, find_program

pytest_plugins = ["tests.service_fixtures"]

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--no-skips", action="store_true", help="fail any test that skips, unless marked gpu")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"Only GPU tests may skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of real footage, motion capture and avatars that lies beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the footage, motion capture and avatars in ../shared")
    return folder


@pytest.fixture(scope="session")
def program() -> Callable[[str], str]:
    """Finds a program that pip cannot install, such as `mosquitto`, and gives its path."""

    def find(name: str) -> str:
        try:
            return find_program(name)
        except FileNotFoundError as error:
            pytest.skip(str(error))

    return find


@pytest.fixture(scope="session")
def postgres(program: Callable[[str], str]) -> Iterator[Postgres]:
    program("postgres")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3(program: Callable[[str], str]) -> Iterator[S3]:
    program("weed")
    with S3() as server:
        yield server


@pytest.fixture(scope="session")
def live_service(new_setup: Callable[[], dict[str, str]]) -> Iterator[Service]:
    """`crossview serve` with its defaults and one worker. Tests share it, so each takes its own scene."""
    with Service(new_setup()) as service:
        yield service
