import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from cli.main import COMMANDS, app

HEAVY = {"av", "cv2", "fastapi", "numpy", "openvino", "sqlalchemy", "torch"}


@pytest.mark.parametrize("command", [[], ["upload"], ["identify"], ["serve"]])
def test_help_imports_nothing_heavy(command):
    run = [sys.executable, "-X", "importtime", "-m", "cli", *command, "--help"]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & HEAVY


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_loads(name):
    result = CliRunner().invoke(app, [name, "--help"])
    assert result.exit_code == 0
    assert f" {name} [OPTIONS]" in result.stdout


def test_a_misspelt_command_gets_a_suggestion():
    result = CliRunner().invoke(app, ["uplod"])
    assert result.exit_code == 2
    assert "'upload'" in result.stderr


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout.strip() == version("crossview")
