import json

import pytest
from typer.testing import CliRunner

from cli.main import app
from tests.running import SAMPLES


@pytest.fixture(scope="session")
def crossview(live_service, tmp_path_factory):
    """Runs the command against the shared service. With `--json`, the result has the parsed `body`."""
    environment = {
        "CROSSVIEW_URL": live_service.url,
        "CROSSVIEW_API_KEY": live_service.key,
        "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache")),
    }

    def run(*words, status=0, **variables):
        result = CliRunner().invoke(
            app, list(map(str, words)), env=environment | variables, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        result.body = json.loads(result.stdout) if "--json" in words and result.stdout else None
        return result

    return run


@pytest.fixture(scope="session")
def sample_scene(crossview):
    """What `upload` reports of the sample scene, which is analysed once for all these tests."""
    words = "--scene", "[b]yard #1?", "--start", "2026-05-01T12:00:00Z", "--people", "--json"
    return crossview("upload", SAMPLES / "scene", *words).body
