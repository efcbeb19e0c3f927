import subprocess
from collections import defaultdict
from collections.abc import Callable

import pytest
from prometheus_client.parser import text_string_to_metric_families

from lab.servers import wait_until
from tests.actors import Actor
from tests.running import Running, problem
from tests.subscribers import PATIENCE_S
from tests.videos import nobody


def scrape(running: Running) -> dict[tuple[str, ...], float]:
    """Each value, under its name without the prefix and its labels' values."""
    values: dict[tuple[str, ...], float] = defaultdict(float)
    for family in text_string_to_metric_families(running.http.get("/metrics").raise_for_status().text):
        assert family.name.startswith("crossview_")
        for sample in family.samples:
            values[sample.name.removeprefix("crossview_"), *sample.labels.values()] = sample.value
    return values


def test_requests_and_results_are_counted_with_no_names_or_ids(api: Running, scene: str):
    before = scrape(api)
    clips = [api.plant(scene, camera, [Actor(1).track()], duration_s=5) for camera in ("north", "south")]
    [probe] = api.identify(track_id=clips[0]["track_ids"][0])["probes"]
    queued = api.upload(nobody(2), scene)
    problem(api.http.get(f"/clips/{scene}"), 404)
    problem(api.http.get(f"/{scene}"), 404)
    after = scrape(api)

    rises = {
        ("clips", "ready"): 2,
        ("clips", "queued"): 1,
        ("events_total", "clip.ready"): 2,
        ("analysed_video_seconds_total", "ready"): 10,
        ("backlog_video_seconds",): queued["duration_s"],
        ("stored_video_bytes",): queued["size_bytes"],
        ("probes_total", probe["outcome"]): 1,
        ("http_requests_total", "get_clip", "404"): 1,
        ("http_requests_total", "none", "404"): 1,
        ("http_request_duration_seconds_count", "identify"): 1,
    }
    assert {series: after[series] - before[series] for series in rises} == pytest.approx(rises)
    assert after["workers",] == 0
    assert not any(word in str(after) for word in (scene, "north", clips[0]["id"]))

    api.http.delete(f"/scenes/{scene}").raise_for_status()
    assert scrape(api)["events_total", "clip.ready"] == after["events_total", "clip.ready"]


def test_a_workers_jobs_show_in_the_apis_metrics(live: Running, scene: str):
    before = scrape(live)
    live.finished(f"/clips/{live.upload(nobody(1), scene, framing='person')['id']}")
    jobs = "jobs_total", "analyse_clip"
    wait_until(lambda: scrape(live)[jobs] > before[jobs], PATIENCE_S)
    after = scrape(live)
    assert after["job_seconds_total", "analyse_clip"] > before["job_seconds_total", "analyse_clip"]
    assert (
        after["workers",]
        == sum(value for series, value in after.items() if series[0] == "worker_devices")
        == 1
    )


def test_promtool_finds_no_fault(live: Running, program: Callable[[str], str]):
    check = [program("promtool"), "check", "metrics"]
    result = subprocess.run(
        check, input=live.http.get("/metrics").text, capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_metrics_need_a_key_that_reads_every_scene(api: Running, scene: str):
    assert api.http.get("/metrics", headers=api.key("read")).status_code == 200
    problem(api.http.get("/metrics", headers={"Authorization": ""}), 401)
    problem(api.http.get("/metrics", headers=api.key("upload")), 403)
    problem(api.http.get("/metrics", headers=api.key("read", scenes=[scene])), 403)
