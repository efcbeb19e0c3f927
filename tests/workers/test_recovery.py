"""Processes that the test started are stopped, killed or made to hang, and no clip is lost."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack

import sqlalchemy as sa

from app.events.tables import Event
from lab.servers import COMMAND, Worker, free_port, wait_until
from tests.videos import nobody, walker


def logged(server, message):
    lines = (line for line in server.log.read_text().splitlines() if line.endswith("}"))
    return [entry for entry in map(json.loads, lines) if entry["message"] == message]


def begin_long_clip(running, scene):
    path = f"/clips/{running.upload(walker(laps=8), scene, framing='person')['id']}"
    wait_until(lambda: running.get(path)["progress"] > 0, every_s=0.02)
    return path


def assert_analysed_once(running, path):
    clip = running.finished(path)
    assert (clip["status"], len(clip["tracks"])) == ("ready", 1)
    assert clip["tracks"][0]["end_s"] > clip["duration_s"] - 0.2
    with running.inside.db.read() as session:
        assert session.scalars(sa.select(Event.type).where(Event.subject == clip["id"])).all() == [
            "clip.ready"
        ]


def test_a_dead_local_worker_is_restarted_and_sigterm_drains(start, scene):
    with start(workers=1) as running:
        path = begin_long_clip(running, scene)
        os.kill(logged(running.server, "worker ready")[0]["process"], signal.SIGKILL)
        assert_analysed_once(running, path)
        first, second = logged(running.server, "worker ready")
        assert (first["worker_id"] == second["worker_id"]) and (first["process"] != second["process"])

        path = begin_long_clip(running, scene)
        running.server.stop()
        assert running.server.process.returncode == 0
        assert len(logged(running.server, "worker stopped")) == 1
        assert running.inside.db.queue.list_workflows(status="PENDING") == []
        running.server.start()
        assert_analysed_once(running, path)


def test_a_peer_takes_over_from_a_dead_worker_and_a_hung_decoder_fails_alone(start, scene, tmp_path):
    with start(workers=0, storage_url=tmp_path, worker_timeout_s=4) as running, ExitStack() as stack:
        # Opening a pipe that nobody writes to blocks in native code, as a decoder that hangs would.
        hanging = running.upload(nobody(), scene, framing="person")
        video = tmp_path / "clips" / hanging["id"] / "video"
        video.unlink()
        os.mkfifo(video)
        elsewhere = {"CROSSVIEW_DATABASE_URL": running.inside.db.url.render_as_string(hide_password=False)}
        elsewhere |= {"CROSSVIEW_STORAGE_URL": str(tmp_path), "CROSSVIEW_WORKER_TIMEOUT_S": "4"}

        doomed = stack.enter_context(Worker(elsewhere))
        wait_until(lambda: running.get(f"/clips/{hanging['id']}")["status"] == "processing")
        probe = running.send("/identify", walker(), scene=scene, framing="person", wait_s=600).json()
        assert (probe["status"], len(probe["probes"])) == ("ready", 1)  # a probe waits for no clip
        doomed.kill()
        wait_until(lambda: running.http.get("/readyz").status_code == 503)

        peer = stack.enter_context(Worker(elsewhere | {"CROSSVIEW_DECODER_TIMEOUT_S": "5"}))
        assert running.finished(f"/clips/{hanging['id']}")["error"] == "the decoder made no progress for 5 s"
        [takeover] = logged(peer, "taking over from silent workers")
        assert takeover["workers"] == [logged(doomed, "worker ready")[0]["worker_id"]]
        good = running.upload(nobody(0.2), scene, framing="person")
        assert running.finished(f"/clips/{good['id']}")["status"] == "ready"


def test_a_service_that_cannot_work_says_why_and_ends(api, tmp_path):
    def serve(port, **settings):
        environment = api.server.environment | {"CROSSVIEW_DATA_DIR": str(tmp_path), **settings}
        environment.pop("CROSSVIEW_DATABASE_URL", None)
        command = [*COMMAND, "serve", "--workers", "1", "--port", str(port)]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert run.returncode == 1
        assert "Traceback" not in run.stderr
        return run.stdout + run.stderr

    assert "cannot listen on" in serve(api.server.port)
    assert "CROSSVIEW_THREADS: Input should be greater than 0" in serve(free_port(), CROSSVIEW_THREADS="0")
    output = serve(free_port(), CROSSVIEW_DEVICE="cuda", CUDA_VISIBLE_DEVICES="")
    assert "the device is set to cuda, but" in output
    assert "crossview keys create NAME --scope admin" in output
