"""A client that `openapi-python-client` makes from the OpenAPI document, against the service."""

import io
import subprocess
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from lab.servers import wait_until
from tests.actors import Actor
from tests.running import NOON, Running
from tests.videos import nobody

CONFIG = Path(__file__).parents[2] / "docs/generator.yml"


@pytest.fixture(scope="module")
def generated(
    live: Running, program: Callable[[str], str], tmp_path_factory: pytest.TempPathFactory
) -> Iterator[ModuleType]:
    folder = tmp_path_factory.mktemp("generated")
    (folder / "openapi.json").write_bytes(live.http.get("/openapi.json").content)
    # Its last step, which only formats the code, is left out.
    (folder / "config").write_text(f"{CONFIG.read_text()}post_hooks: []")
    options = "--path openapi.json --config config --meta none --output-path crossview_client"
    command = [program("openapi-python-client"), "generate", *options.split(), "--fail-on-warning"]
    subprocess.run(command, cwd=folder, check=True, timeout=300)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        import_module("crossview_client.models")
        yield import_module("crossview_client")


@pytest.fixture
def call(generated: ModuleType, live: Running) -> Iterator[Callable[..., Any]]:
    """Calls an operation such as `clips.get_clip`, and gives the parsed reply."""
    with generated.AuthenticatedClient(
        live.server.url, live.server.key, httpx_args={"trust_env": False}
    ) as client:
        yield lambda name, *path, **rest: import_module(f"crossview_client.api.{name}").sync(
            *path, client=client, **rest
        )


def test_every_operation_becomes_a_module_named_by_its_id(generated: ModuleType, live: Running):
    paths = live.get("/openapi.json")["paths"].values()
    ids = [operation["operationId"] for path in paths for operation in path.values()]
    modules = [path for path in Path(generated.__path__[0]).glob("api/*/*.py") if path.stem != "__init__"]
    assert sorted(path.stem for path in modules) == sorted(ids)
    for path in modules:
        import_module(f"crossview_client.api.{path.parent.name}.{path.stem}")


def test_it_uploads_a_clip_and_plays_it(generated: ModuleType, call, scene: str):
    video = generated.types.File(io.BytesIO(nobody(1)), "empty.mp4")
    framing = generated.models.UploadClipClipFormFraming.PERSON
    form = generated.models.UploadClipClipForm(
        scene=scene, camera="gate", file=video, start=NOON, framing=framing
    )
    clip = call("clips.upload_clip", body=form)
    assert (clip.camera, clip.start, clip.filename) == ("gate", NOON, "empty.mp4")
    wait_until(lambda: call("clips.get_clip", clip.id).status in ("ready", "failed"))
    assert call("scenes.get_scene", scene).clips["ready"] == 1
    assert call("clips.get_video", clip.id).payload.read(8).endswith(b"ftyp")


def test_it_identifies_a_track(generated: ModuleType, call, live: Running, scene: str):
    [probe] = live.plant(scene, "a", [Actor(1).track()])["track_ids"]
    _, partner = live.plant(scene, "b", [Actor(2).track(), Actor(1).track()])["track_ids"]
    answer = call("identify.identify", body=generated.models.IdentifyIdentifyForm(track_id=probe, top_k=1))
    [match] = answer.probes[0].matches
    assert (match.track_id, match.camera, answer.coverage["b"]) == (partner, "b", "searched")
    assert "left_knee" in call("tracks.get_track", partner).joint_names


def test_it_reads_an_error(call):
    error = call("clips.get_clip", "missing")
    assert (error.status, error.detail) == (404, "There is no such clip.")
