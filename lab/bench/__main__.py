"""The command line of the benchmarks."""

import os
import platform
from importlib import import_module
from pathlib import Path
from typing import Annotated

import psutil
import typer
from platformdirs import user_cache_path

from crossview.methods import DEFAULT_METHOD, VERSIONS
from crossview.models import Runtime
from lab.bench.measure import Setup

# Each row is a function of a `Setup` that yields `Result`s. Only those asked for are imported.
ROWS = {
    "cropped": "analysis.cropped_clips",
    "wide": "analysis.wide_video",
    "probe": "analysis.probe_under_load",
    "long": "analysis.long_clip",
    "clock": "queries.by_clock",
    "crowd": "queries.in_a_crowd",
    "start": "galleries.from_start",
    "search": "galleries.by_search",
    "gallery": "queries.by_start_and_search",
    "scene": "queries.people_and_sync",
    "features": "features.every_feature",
    "startup": "startup.startup",
}
_SAMPLES = Path(__file__).parents[2] / "samples"


def bench(
    rows: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(ROWS)}. By default, all.")] = None,
    bf16: Annotated[bool, typer.Option(help="--no-bf16 runs every network in 32 bits, with no int8.")] = True,
    small: Annotated[bool, typer.Option(help="Tiny inputs: a check that it runs, not a measure.")] = False,
    pairs: Annotated[Path, typer.Option(exists=True, help="Cropped clips.")] = _SAMPLES / "pairs",
    wide: Annotated[Path | None, typer.Option(exists=True, help="Your own 1080p video.")] = None,
) -> None:
    """Print a Markdown table. Inputs and MediaPipe's environment are made once, in the user's cache."""
    if unknown := set(rows or ()) - set(ROWS):
        raise typer.BadParameter(f"no row is named {', '.join(sorted(unknown))}")
    cache = user_cache_path("crossview") / "bench"
    cache.mkdir(parents=True, exist_ok=True)
    setup = Setup(cache, _SAMPLES / "scene", pairs, wide, small=small, precise=not bf16)
    memory_gib, load = psutil.virtual_memory().total / 2**30, os.getloadavg()[0]
    runtime = Runtime(precise=setup.precise)
    print(f"{runtime}, {setup.cores} cores, {memory_gib:.0f} GiB, load {load:.1f}")
    print(f"Python {platform.python_version()}, method {VERSIONS[DEFAULT_METHOD]}\n")
    print("| Work | crossview | Beside | Figure | Target | Met |\n|---|---|---|---|---|---|", flush=True)
    for row in rows or ROWS:
        module, function = ROWS[row].split(".")
        for result in getattr(import_module(f"lab.bench.{module}"), function)(setup):
            print(result, flush=True)
    if not rows and runtime.device == "cuda":
        print()
        import_module("lab.bench.gpu").bench()


if __name__ == "__main__":
    typer.run(bench)
