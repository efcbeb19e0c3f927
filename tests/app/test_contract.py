"""Schemathesis sends what the OpenAPI document allows and much that it does not, and checks each reply."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.actors import Actor

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# These wait for a worker, never end, or rightly answer 503 without one.
WAITING = "get_video|get_pose|stream_events|get_readiness|export_report|get_excerpt"
HOOKS = """import schemathesis
schemathesis.serializer.alias("application/offset+octet-stream", "application/octet-stream")
"""


@pytest.fixture(scope="module")
def running(start):
    with start(workers=0) as running:
        yield running


@pytest.mark.parametrize("ids", ["made up", "real"])
def test_no_request_gets_a_5xx_or_a_reply_outside_the_document(running, tmp_path, ids):
    one, _ = (running.plant("yard", camera, [Actor(1).track()]) for camera in "ab")
    answer = running.identify(track_id=one["track_ids"][0])
    real = {"scene": "yard", "clip_id": one["id"], "track_id": one["track_ids"][0]}
    real = real | {"identification_id": answer["id"]} if ids == "real" else {}
    lines = [f'"path.{name}" = "{value}"' for name, value in real.items()]
    (tmp_path / "schemathesis.toml").write_text("\n".join(['hooks = "hooks.py"', "[parameters]", *lines]))
    (tmp_path / "hooks.py").write_text(HOOKS)
    options = {
        "header": f"Authorization: Bearer {running.server.key}",
        "checks": CHECKS,
        "phases": "fuzzing" if real else "examples,coverage",
        "max-examples": 15,
        "exclude-operation-id-regex": f"^({WAITING}{'|delete_.*' * bool(real)})$",
        "request-timeout": 60,
        "suppress-health-check": "all",
        "warnings": "off",
    }
    program = Path(sys.executable).with_name("schemathesis")
    command = [program, "run", f"{running.server.url}/openapi.json", "--generation-deterministic"]
    command += [f"--{name}={value}" for name, value in options.items()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout[-8000:] + run.stderr
