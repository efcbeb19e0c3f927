"""Imports run one way: `cli -> workers -> app -> crossview`, and `lab -> crossview`."""

import ast
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MAY_IMPORT = {
    "crossview": set(),
    "app": {"crossview"},
    "workers": {"app", "crossview"},
    "cli": {"workers", "app", "crossview"},
    "lab": {"crossview"},
}
SERVICE_LIBRARIES = {"dbos", "fastapi", "httpx", "obstore", "sqlalchemy", "starlette"}


def imported_by(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.split(".")[0]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    barred = {*MAY_IMPORT, "tests"} - {package, *MAY_IMPORT[package]}
    barred |= SERVICE_LIBRARIES if package == "crossview" else set()
    found = {(path, name) for path in (ROOT / package).rglob("*.py") for name in imported_by(path)}
    assert found
    assert {(path, name) for path, name in found if name in barred} == set()
