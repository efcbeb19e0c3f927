"""The product as a user installs it. Only its dependencies are borrowed from this environment."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lab.servers import Service
from tests.running import SAMPLES

ROOT = SAMPLES.parent
PACKAGES = ("app", "cli", "crossview", "workers")


def run(*words, **options):
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory, program):
    """What a commit of the working tree would hold."""
    git, copy = program("git"), tmp_path_factory.mktemp("repository")
    for name in (*PACKAGES, "alembic", "lab"):
        shutil.copytree(ROOT / name, copy / name)
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, copy)
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "All"]):
        run(git, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *words, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built by way of the source archive, so that what that lacks shows too."""
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, repository)
    return next(dist.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_product_and_none_of_the_lab(repository, wheel):
    tracked = run("git", "ls-files", *PACKAGES, "alembic", cwd=repository).splitlines()
    expected = {re.sub("^alembic/", "app/migrations/", name) for name in tracked}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_every_import_of_the_product_is_a_declared_dependency():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {canonicalize_name(Requirement(line).name) for line in declared}
    sources = "\n".join(path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    imported = re.findall(
        r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:$|  #))", sources, re.MULTILINE
    )
    outside = {"".join(pair) for pair in imported} - {*sys.stdlib_module_names, *PACKAGES}
    providers = packages_distributions()
    assert not {
        module for module in outside if names.isdisjoint(map(canonicalize_name, providers.get(module, ())))
    }


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_serves_and_identifies_away_from_the_checkout(
    source, repository, wheel, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    venv.create(tmp_path / "venv")
    python, crossview = tmp_path / "venv/bin/python", tmp_path / "venv/bin/crossview"
    # A folder named in a .pth file does not have its own read, so the checkout stays out of the path.
    site = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    target = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", target)
    assert run(python, "-c", "import app; print(app.__file__)").startswith(str(site))

    monkeypatch.setattr("lab.servers.COMMAND", [str(crossview)])
    with Service() as service, service.client() as http:
        assert "text/html" in http.get("/").raise_for_status().headers["content-type"]
        environment = os.environ | {"CROSSVIEW_URL": service.url, "CROSSVIEW_API_KEY": service.key}
        gallery, probe = (
            sorted((SAMPLES / "pairs").glob("*_a.mp4"))[:2],
            sorted((SAMPLES / "pairs").glob("*_b.mp4"))[1],
        )
        common = "--scene", "yard", "--framing", "person", "--json"
        clips = json.loads(run(crossview, "upload", *gallery, *common, env=environment))["clips"]
        answer = json.loads(run(crossview, "identify", probe, *common, env=environment))
    assert answer["probes"][0]["matches"][0]["clip_id"] == clips[1]["id"]
