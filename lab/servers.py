"""Real servers on loopback, for the tests, the fault run and the benchmarks.

Each is a context manager, and can be stopped and started again on the same port and data.
"""

import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psycopg

COMMAND = (sys.executable, "-m", "cli")
PATIENCE_S = 600  # a first start downloads and compiles the models


def find_program(name: str) -> str:
    """The path of a program, also where Debian keeps servers out of PATH."""
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    raise FileNotFoundError(f"needs the program {name}; .ci/setup installs it")


def free_port() -> int:
    """A port below the range that outgoing connections use, so it is still free after a restart."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", random.SystemRandom().randrange(10_000, 32_000)))
            return int(probe.getsockname()[1])


def wait_until(done: Callable[[], object], patience_s: float = PATIENCE_S, every_s: float = 0.1) -> None:
    deadline = time.monotonic() + patience_s
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {patience_s} s")
        time.sleep(every_s)


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


class Server(ABC):
    """A process group with a temporary folder and a log."""

    stop_signal = signal.SIGTERM
    process: subprocess.Popen[bytes]

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="crossview-"))
        self.log = self.folder / "log"

    @abstractmethod
    def launch(self) -> None:
        """Start the process without waiting for it."""

    @abstractmethod
    def ready(self) -> bool: ...

    def start(self) -> None:
        self.launch()
        wait_until(lambda: self.process.poll() is not None or self.ready())
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.process.args!r} ended:\n{self.log.read_text()[-4000:]}")

    def stop(self) -> None:
        self.process.send_signal(self.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(60)
        self.kill()

    def kill(self) -> None:
        """End the process and its children with no warning, as a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def spawn(self, command: Sequence[str | Path], **options: Any) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # "immediate": no checkpoint, so the next start recovers from the log

    def __init__(self) -> None:
        self._initdb, self._postgres = find_program("initdb"), find_program("postgres")
        super().__init__()
        self.port = free_port()
        self._as_owner: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self.folder, "nobody")
            self._as_owner["user"] = "nobody"

    def launch(self) -> None:
        if not (self.folder / "data").exists():
            create = [self._initdb, "data", "--username=crossview", "--auth=trust", "--encoding=UTF8", "-N"]
            subprocess.run(create, check=True, capture_output=True, **self._as_owner)
        listen = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.spawn([self._postgres, "-D", "data", *listen], **self._as_owner)

    def ready(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True
        return False

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"crossview_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database: str) -> str:
        return f"postgresql://crossview@127.0.0.1:{self.port}/{database}"


class S3(Server):
    """SeaweedFS. `environment` is what a client needs beside the bucket's URL."""

    stop_signal = signal.SIGKILL  # its graceful stop takes half a minute

    def __init__(self) -> None:
        self._weed = find_program("weed")
        super().__init__()
        parts = ("master", "volume", "filer", "s3")
        self._ports = {f"{part}.{kind}": free_port() for part in parts for kind in ("port", "port.grpc")}
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": "crossview",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        }

    def launch(self) -> None:
        flags = {
            "ip": "127.0.0.1",
            "dir": self.folder,
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.port.iceberg": 0,
            "master.peers": "none",  # or each start waits for an election
            "master.volumeSizeLimitMB": 256,
            "volume.max": 200,
            "volume.preStopSeconds": 0,
            **self._ports,
        }
        command = [self._weed, "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
        self.spawn(command, env=os.environ | self.environment, cwd=self.folder)

    def ready(self) -> bool:
        return answers(f"{self.environment['AWS_ENDPOINT_URL']}/healthz")

    def new_bucket(self) -> str:
        """The URL of an empty bucket."""
        name = f"crossview-{secrets.token_hex(4)}"
        filer = f"http://127.0.0.1:{self._ports['filer.port']}"
        httpx.post(f"{filer}/buckets/{name}/", trust_env=False).raise_for_status()
        return f"s3://{name}"


class Crossview(Server):
    """A process of the product. Those given the same `settings` make up one service."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__()
        # The caller's own service must never be reached by accident; only its models are shared.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CROSSVIEW_", "AWS_")) or name == "CROSSVIEW_MODELS_DIR"
        }
        self.environment = {**inherited, "CROSSVIEW_DATA_DIR": str(self.folder / "data"), **settings}


class Worker(Crossview):
    """`crossview worker`."""

    @property
    def _heartbeat(self) -> Path:
        return Path(self.environment["CROSSVIEW_DATA_DIR"], "workers", "alive")

    def launch(self) -> None:
        self._heartbeat.unlink(missing_ok=True)
        self.spawn([*COMMAND, "worker"], env=self.environment)

    def ready(self) -> bool:
        return self._heartbeat.exists()


class Service(Crossview):
    """`crossview serve`, with an admin `key`. `workers=None` leaves their number to the default."""

    def __init__(self, settings: Mapping[str, str] = {}, workers: int | None = 1) -> None:
        super().__init__(settings)
        self.workers = workers
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.key = self.create_key("admin")

    def create_key(self, scope: str) -> str:
        create = [*COMMAND, "keys", "create", f"{scope}-{secrets.token_hex(4)}", "--scope", scope]
        return subprocess.check_output(create, env=self.environment, text=True).strip()

    def client(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE_S, trust_env=False)

    def launch(self) -> None:
        workers = [] if self.workers is None else ["--workers", str(self.workers)]
        self.spawn([*COMMAND, "serve", "--port", str(self.port), *workers], env=self.environment)

    def ready(self) -> bool:
        return answers(self.url + ("/healthz" if self.workers == 0 else "/readyz"))
