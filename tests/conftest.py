"""What every test folder shares: outside material, outside programs, and the rule on skipping."""

import os
import shutil
from collections.abc import Callable, Generator
from pathlib import Path

import pytest
from hypothesis import settings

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
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]

    def find(name: str) -> str:
        return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(
            f"needs the program {name}; .ci/setup installs it"
        )

    return find
