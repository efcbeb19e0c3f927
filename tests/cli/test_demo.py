import os
import re
import signal
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from lab.servers import answers
from tests.labels import true_person
from tests.running import SAMPLES


def test_the_demo_prints_the_right_matches_and_a_link_that_works(tmp_path):
    command = [
        sys.executable,
        "-m",
        "cli.demo",
        SAMPLES / "scene",
        "--data-dir",
        tmp_path / "demo",
        "--serve",
    ]
    environment = os.environ | {"CROSSVIEW_DATABASE_URL": f"sqlite:///{tmp_path}/the-users-own.db"}
    # A shell's background job ignores Ctrl-C, and the demo would inherit that and never stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            printed = ""
            while "/#key=" not in printed:
                printed += demo.stdout.readline() or pytest.fail(f"the demo ended early:\n{printed}")
            link = urlsplit(printed.split()[-1])
            url, fragment = f"http://{link.netloc}", parse_qs(link.fragment)
            headers = {"Authorization": f"Bearer {fragment['key'][0]}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False) as http:
                assert http.get(f"/scenes/{fragment['scene'][0]}").json()["clips"]["ready"] == 2
                firsts = re.findall(r"^Track (\w+) .*\n.*\n1 +b +(\w+) +match ", printed, re.MULTILINE)
                people = [
                    [
                        true_person(http.get(f"/tracks/{track}").json(), camera)
                        for track, camera in zip(pair, "ab", strict=True)
                    ]
                    for pair in firsts
                ]
        finally:
            demo.send_signal(signal.SIGINT)
    assert all(probe == match for probe, match in people)
    assert len({probe for probe, _ in people}) == 4
    assert demo.returncode == 0
    assert not answers(f"{url}/healthz")
    assert not (tmp_path / "the-users-own.db").exists()
