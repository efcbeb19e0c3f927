"""From upload to match with nothing made up: real video, models, queue and processes."""

import re
from datetime import timedelta
from functools import partial
from pathlib import Path

from crossview.methods import DEFAULT_METHOD, VERSIONS
from lab.servers import Service, wait_until
from tests.running import Running, at
from tests.videos import nobody, walker
from workers.housekeeping import forget_jobs


def test_uploads_are_matched_then_erased_and_a_new_method_analyses_them_again(live, scene):
    clips = [
        live.upload(walker(number, "b"), scene, "b", framing="person", start=at(0)) for number in range(3)
    ]
    assert live.finished(f"/scenes/{scene}")["clips"]["ready"] == 3

    for method in sorted(VERSIONS, key=lambda method: method != DEFAULT_METHOD):
        live.http.put(f"/scenes/{scene}", json={"method": method}).raise_for_status()
        live.finished(f"/scenes/{scene}")
        answer = live.send("/identify", walker(1, "a"), scene=scene, framing="person", wait_s=600).json()
        [probe] = answer["probes"]
        assert (answer["version"], answer["coverage"]) == (VERSIONS[method], {"b": "searched"})
        assert (len(probe["matches"]), probe["matches"][0]["clip_id"]) == (3, clips[1]["id"])
    assert live.http.get(f"/clips/{answer['clip_id']}/video").status_code == 200

    live.http.delete(f"/scenes/{scene}").raise_for_status()
    wait_until(lambda: not any(live.is_stored(each) for each in (clips[0]["id"], answer["clip_id"])), 60)
    libraries = Path(f"/proc/{live.server.process.pid}/maps").read_text()
    assert "torch" not in libraries and "openvino" not in libraries


def test_finished_jobs_are_forgotten(live, scene):
    clip = live.upload(nobody(), scene, framing="person")
    jobs = partial(live.inside.db.queue.list_workflows, workflow_id_prefix=f"analyse_clip:{clip['id']}")
    wait_until(lambda: jobs(status="SUCCESS"))

    forget_jobs(live.inside)
    assert [job.output for job in jobs()] == [None]
    forget_jobs(live.inside, timedelta(0))
    assert jobs() == []


class Traced(Service):
    """Every address that the service's processes reach for, native code included, goes in `trace`."""

    def spawn(self, command, **options):
        self.trace = self.folder / "trace"
        calls = "trace=connect,sendto,sendmsg,sendmmsg"
        super().spawn(["strace", "-Dfq", "--seccomp-bpf", "-e", calls, "-o", self.trace, *command], **options)


def test_with_its_models_cached_the_service_opens_no_outside_connection(live, program, new_setup, scene):
    program("strace")
    with Traced(new_setup()) as server, Running(server) as running:
        clip = running.upload(walker(), scene, "b", framing="person")
        assert running.send("/identify", walker(), scene=scene, wait_s=600).json()["status"] == "ready"
        assert running.http.get(f"/clips/{clip['id']}/video").status_code == 200
        assert running.finished(f"/scenes/{scene}/people")["status"] == "ready"
        server.stop()
        trace = server.trace.read_text()

    addresses = re.findall(r'sin6?_port=htons\((\d+)\).*?"([\d.:a-f]+)"', trace)
    assert "SIGTERM" in trace  # it was traced to the end
    assert {host for _, host in addresses} <= {"127.0.0.1"}
    assert "53" not in {port for port, _ in addresses}
    assert bool(addresses) != running.inside.db.is_sqlite  # only PostgreSQL and S3 need any
