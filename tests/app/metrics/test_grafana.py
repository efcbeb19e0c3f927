"""Every query of the Grafana dashboard, put to a Prometheus that scrapes the service."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import httpx

from lab.servers import Server, answers, free_port, wait_until
from tests.actors import Actor
from tests.running import Running
from tests.subscribers import PATIENCE_S

DASHBOARD = json.loads((Path(__file__).parents[3] / "docker/grafana-dashboard.json").read_text())


class Prometheus(Server):
    def __init__(self, program: str, target: Running) -> None:
        super().__init__()
        self._program, self._address = program, f"127.0.0.1:{free_port()}"
        job = {
            "job_name": "site",
            "scrape_interval": "1s",
            "authorization": {"credentials": target.key("read")["Authorization"].removeprefix("Bearer ")},
            "static_configs": [{"targets": [f"127.0.0.1:{target.server.port}"]}],
        }
        (self.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))

    def launch(self) -> None:
        flags = [
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={self._address}",
        ]
        self.spawn([self._program, *flags], cwd=self.folder)

    def ready(self) -> bool:
        return answers(f"http://{self._address}/-/ready")

    def query(self, expression: str) -> list[dict]:
        """The series that have a number, with Grafana's variables filled in."""
        query = expression.replace("$job", "site").replace("$__rate_interval", "5m")
        reply = httpx.get(f"http://{self._address}/api/v1/query", params={"query": query}, trust_env=False)
        assert reply.is_success, reply.text
        return [each for each in reply.json()["data"]["result"] if not math.isnan(float(each["value"][1]))]


def test_every_panel_gets_numbers_and_the_label_of_its_legend(
    live: Running, scene: str, program: Callable[[str], str]
):
    targets = {target["expr"]: target for panel in DASHBOARD["panels"] for target in panel["targets"]}
    panels = {panel["title"]: panel["targets"][0]["expr"] for panel in DASHBOARD["panels"]}
    [track_id] = live.plant(scene, "a", [Actor(1).track()])["track_ids"]

    with Prometheus(program("prometheus"), live) as prometheus:

        def rates_are_known() -> bool:
            live.identify(track_id=track_id)
            return bool(
                prometheus.query(panels["Time to identify"]) and prometheus.query(panels["Jobs at once"])
            )

        wait_until(rates_are_known, PATIENCE_S, every_s=0.5)
        results = {expression: prometheus.query(expression) for expression in targets}

    for expression, series in results.items():
        assert series, expression
        if (legend := targets[expression].get("legendFormat", "")).startswith("{{"):
            assert all(legend.strip("{}") in each["metric"] for each in series), expression
    assert results[panels["Workers"]][0]["value"][1] == "1"
    rates = {each["metric"]["type"]: float(each["value"][1]) for each in results[panels["Events, a minute"]]}
    assert rates["identification.completed"] > 0 == rates["review.recorded"]
