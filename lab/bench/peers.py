"""What the product's analysis is timed against."""

import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

import av

from lab.bench.measure import Setup

MEDIAPIPE = "0.10.21"


def mediapipe_seconds(setup: Setup, videos: Sequence[Path]) -> tuple[float, int]:
    """The time for MediaPipe Pose, loaded already and one process a core, and the frames that it saw."""
    script = Path(__file__).with_name("mediapipe_pose.py")
    command = [str(_mediapipe_python(setup.cache / "mediapipe")), "-I", str(script)]
    idle: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()

    def ask(process: subprocess.Popen[str], line: str) -> str:
        assert process.stdin and process.stdout
        print(line, end="", file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            raise RuntimeError(f"MediaPipe ended: see {log.name}")
        idle.put(process)
        return str(answer)

    with ExitStack() as stack, ThreadPoolExecutor(setup.cores) as pool:
        log = stack.enter_context((setup.cache / "mediapipe.log").open("w"))
        for _ in range(setup.cores):
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True)
            ask(stack.enter_context(process), "")
        began = time.perf_counter()
        frames = sum(pool.map(lambda video: int(ask(idle.get(timeout=60), f"{video}\n")), videos))
        return time.perf_counter() - began, frames


def _mediapipe_python(home: Path) -> Path:
    """MediaPipe pins an old NumPy, so it cannot share our environment."""
    python, installed = home / "bin" / "python", home / f"has-{MEDIAPIPE}"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        install = ["-m", "pip", "install", "--quiet", f"mediapipe=={MEDIAPIPE}"]
        subprocess.run([str(python), *install], check=True, stdout=sys.stderr)
        installed.touch()
    return python


def decode(video: Path) -> None:
    """Decode every frame on every core, and do nothing with it: not even a conversion to RGB."""
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for _ in container.decode(stream):
            pass
