"""`make demo`: a service of its own, filled with a sample scene and asked who is who."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

import httpx
import typer

from cli.client import Client
from cli.errors import CommandError
from cli.folders import find_videos
from cli.identify import print_identification
from cli.output import remark
from cli.people import fetch_people, print_people
from cli.timeline import Part
from cli.transfer import await_analysis, send_all
from cli.upload import print_clips

_COMMAND = (sys.executable, "-m", "cli")
_SCENE = "demo"


def demo(
    folder: Annotated[Path, typer.Argument(exists=True, help="Videos whose cameras started together.")],
    data_dir: Annotated[Path, typer.Option(help="Where the demo's service keeps its data.")] = Path(".demo"),
    serve: Annotated[
        bool | None, typer.Option(help="Keep serving at the end.", show_default="on a terminal")
    ] = None,
) -> None:
    """Upload a scene to a new service, and rank the other cameras' people for each in the first."""
    # The user's own database and storage must not receive the samples.
    environment = os.environ | {
        "CROSSVIEW_DATA_DIR": str(data_dir),
        "CROSSVIEW_DATABASE_URL": "",
        "CROSSVIEW_STORAGE_URL": "",
        "CROSSVIEW_LOG_LEVEL": "warning",
    }
    create = [*_COMMAND, "keys", "create", "demo", "--scope", "admin"]
    key = subprocess.check_output(create, env=environment, text=True).strip()
    port = _choose_port()
    url = f"http://127.0.0.1:{port}"
    with _running(environment, port, url) as service:
        with Client(url, key) as client:
            _show(client, folder)
        link = f"{url}/#{urlencode({'key': key, 'scene': _SCENE}, quote_via=quote)}"
        if not (sys.stdout.isatty() if serve is None else serve):
            again = f"CROSSVIEW_DATA_DIR={shlex.quote(str(data_dir))} .venv/bin/crossview serve --port {port}"
            typer.echo(f"The service stops now. To see the scene, run\n  {again}\nand open\n  {link}")
            return
        typer.echo(f"For other commands:\n  export CROSSVIEW_URL={url} CROSSVIEW_API_KEY={key}")
        typer.echo(f"Serving until Ctrl-C. To see the scene, open\n  {link}")
        with suppress(KeyboardInterrupt):
            service.wait()


def _show(client: Client, folder: Path) -> None:
    parts = [Part(video, camera) for camera, videos in find_videos([folder]).items() for video in videos]
    clips = send_all(client, parts, _SCENE, "wide")
    await_analysis(client, clips)
    print_clips(_SCENE, clips)
    if any(clip["status"] == "failed" for clip in clips):
        raise CommandError("A video could not be analysed.")
    typer.echo(f"Each person in camera {clips[0]['camera']}, and the nearest in the other cameras.")
    typer.echo("p is the probability of a match; the figures after it are distances.\n")
    for track in clips[0]["tracks"]:
        print_identification(client.finish("POST", "/identify", data={"track_id": track["id"], "top_k": 3}))
    print_people(fetch_people(client, _SCENE))


def _choose_port() -> int:
    """The usual one, so that the other commands need no --url, unless it is taken."""
    try:
        listener = socket.create_server(("127.0.0.1", 8000))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


@contextmanager
def _running(environment: dict[str, str], port: int, url: str) -> Iterator[subprocess.Popen[bytes]]:
    remark("Starting the service. The first start downloads and compiles the models.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the service is stopped too
    serve = [*_COMMAND, "serve", "--port", str(port), "--workers", "2"]
    with subprocess.Popen(serve, env=environment, stdout=subprocess.DEVNULL) as service:
        try:
            while not _is_ready(url):
                if service.poll() is not None:
                    raise CommandError("The service could not start, for the reason above.")
                time.sleep(0.2)
            yield service
        finally:
            service.terminate()


def _is_ready(url: str) -> bool:
    try:
        return httpx.get(f"{url}/readyz", trust_env=False).is_success
    except httpx.TransportError:
        return False


if __name__ == "__main__":
    try:
        typer.run(demo)
    except CommandError as error:
        sys.exit(f"Error: {error}")
