"""The compose file is checked by Compose itself, and its commands are run with no container around them."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from cli.client import Client
from crossview.models import Runtime
from lab.servers import Server
from tests.running import SAMPLES

ROOT = SAMPLES.parent
SECRETS = {"POSTGRES_PASSWORD": "p@ss/word", "STORAGE_SECRET": "a secret"}


@pytest.fixture
def compose(program, tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def config(dotenv):
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in dotenv.items()))
        command = [program("docker-compose"), "--profile", "gpu", "config", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)

    return config


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(compose, missing):
    result = compose({name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode
    assert f"set {missing} in .env" in result.stderr


def test_only_the_api_is_published_and_every_build_is_a_stage_that_drops_root(compose):
    services = json.loads(compose(SECRETS | {"CROSSVIEW_MQTT_PREFIX": "yard"}).stdout)["services"]
    published = {
        name: service["ports"][0]["host_ip"] for name, service in services.items() if "ports" in service
    }
    assert published == {"api": "127.0.0.1"}
    dockerfile = (ROOT / "docker" / "Dockerfile").read_text()
    assert re.findall(r"^USER (\w+)", dockerfile.partition(" AS runtime")[2], re.MULTILINE) == ["10001"]
    for name in ("api", "worker", "gpu-worker"):
        assert f"FROM runtime AS {services[name]['build']['target']}\n" in dockerfile
        assert services[name]["environment"]["CROSSVIEW_MQTT_PREFIX"] == "yard"


class Native(Server):
    """A service of the compose file. One loopback address stands for every container's, and for its name."""

    def __init__(self, service, address, settings):
        super().__init__()
        self.service, self.address = service, address
        self.environment = os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "CROSSVIEW_DATA_DIR": str(self.folder),
            "CROSSVIEW_MODELS_DIR": str(Runtime().models_dir),
            **{name: self.here(value) for name, value in service.get("environment", {}).items()},
            **settings,
        }
        self.entrypoint = service.get("entrypoint") or ["crossview"]

    def here(self, text):
        text = re.sub(r"\b(storage|0\.0\.0\.0|127\.0\.0\.1)\b", self.address, text)
        return text.replace("/data", str(self.folder))

    def run(self, words):
        return subprocess.run(
            list(map(self.here, words)), env=self.environment, capture_output=True, text=True
        )

    def launch(self):
        words = [*self.entrypoint, *self.service["command"]]
        self.spawn(list(map(self.here, words)), env=self.environment, cwd=self.folder)

    def ready(self):
        kind, *words = self.service["healthcheck"]["test"]
        return self.run(["sh", "-c", *words] if kind == "CMD-SHELL" else words).returncode == 0

    def stop(self):
        self.kill()


def test_the_commands_and_health_checks_make_a_working_service(compose, program, postgres):
    for name in ("weed", "wget"):
        program(name)
    services = json.loads(compose(SECRETS).stdout)["services"]
    address = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}.2"
    # The PostgreSQL image sets itself up, so the tests' own server stands in for it.
    database = {"CROSSVIEW_DATABASE_URL": postgres.new_database()}
    _, check, *flags = services["postgres"]["healthcheck"]["test"]
    subprocess.run([program(check), *flags, "--port", str(postgres.port)], check=True)

    with ExitStack() as stack:
        storage = stack.enter_context(Native(services["storage"], address, {}))
        for _ in ("the first start", "a later one"):
            made = storage.run([*services["bucket"]["entrypoint"], *services["bucket"]["command"]])
            assert made.returncode == 0, made.stderr
        api, _ = (
            stack.enter_context(Native(services[name], address, database)) for name in ("api", "worker")
        )
        key = api.run(["crossview", "keys", "create", "me", "--scope", "admin"]).stdout
        client = stack.enter_context(Client(f"http://{address}:8000", key))
        form = {"scene": "yard", "camera": "a", "framing": "person"}
        video = next((SAMPLES / "pairs").glob("*.mp4")).read_bytes()
        assert len(client.finish("POST", "/clips", data=form, files={"file": video})["tracks"]) == 1
