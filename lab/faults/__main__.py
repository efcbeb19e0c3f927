"""The command line of the fault run."""

from pathlib import Path
from typing import Annotated

import typer

from crossview.filenames import videos_in
from lab.faults.cluster import SetUp
from lab.faults.run import run_faults


def main(
    set_up: Annotated[SetUp, typer.Argument(help="sqlite has a folder, and postgres has S3.")] = "postgres",
    clips: Annotated[int, typer.Option(min=1)] = 500,
    batch: Annotated[int, typer.Option(min=1, help="Clips to each fault.")] = 20,
    outage_s: Annotated[float, typer.Option(help="The longest that a server stays away.")] = 15,
    pairs: Annotated[Path, typer.Option(help="The clips are its first video's first second.")] = Path(
        "samples/pairs"
    ),
    seed: int = 0,
) -> None:
    """Every acknowledged clip must be stored intact and end ready, with its track and its event once."""
    tally, complaints = run_faults(set_up, videos_in(pairs)[0], clips, batch, outage_s, seed)
    print(*(f"{count:6} {what}" for what, count in sorted(tally.items())), sep="\n")
    print(*complaints or ["Nothing was lost, and nothing was done twice."], sep="\n")
    raise typer.Exit(bool(complaints))


if __name__ == "__main__":
    typer.run(main)
