"""`crossview evaluate`: the paper's tables for a folder of pairs."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.client import AsJson
from cli.errors import CommandError
from cli.output import meter, print_json, print_table, remark
from crossview.errors import DeviceError, ModelError
from crossview.evaluation.cmc import RANKS, Curve
from crossview.methods import DEFAULT_METHOD, MethodName
from crossview.models.runtime import Device, Runtime

if TYPE_CHECKING:
    from crossview.evaluation.tables import Tables

_PICTURES = (".png", ".svg", ".pdf")


def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            help="Cropped clips 001_a, 001_b, 002_a, ...: each pair is one person at one time.",
        ),
    ],
    method: Annotated[MethodName, typer.Option(help="How people are described.")] = DEFAULT_METHOD,
    plot: Annotated[Path, typer.Option(dir_okay=False, help="Where to draw the curves.")] = Path("cmc.png"),
    device: Annotated[Device, typer.Option(envvar="CROSSVIEW_DEVICE")] = "auto",
    models_dir: Annotated[Path | None, typer.Option(envvar="CROSSVIEW_MODELS_DIR", file_okay=False)] = None,
    as_json: AsJson = False,
) -> None:
    """Measure matching on a folder of pairs, with no service."""
    from crossview.evaluation.pairs import Describer, PairsError, find_pairs
    from crossview.evaluation.plot import draw_curves
    from crossview.evaluation.tables import tabulate

    if plot.suffix.lower() not in _PICTURES or not plot.parent.is_dir():
        raise CommandError(f"--plot must end in one of {', '.join(_PICTURES)}, in a folder that exists")
    try:
        pairs = find_pairs(folder)
        runtime = Runtime(device, models_dir)
        describer = Describer(method, runtime)
        described = []
        with meter(f"Analysing on {runtime}", len(pairs)) as advance_to:
            for videos in pairs:
                one, other = clips = [describer.weightings(video) for video in videos]
                for video in (video for video, clip in zip(videos, clips, strict=True) if not clip):
                    remark(f"Nobody was found in {video}, so its pair counts as missed.")
                described.append((one, other))
                advance_to(len(described))
        tables = tabulate(described)
        (_print_json if as_json else _print_tables)(tables, method, len(pairs))
        draw_curves(tables, plot)
    except (PairsError, DeviceError, ModelError, OSError) as error:
        raise CommandError(str(error)) from error
    remark(f"The curves are in {plot}.")


def _print_tables(tables: "Tables", method: str, pairs: int) -> None:
    typer.echo(f"Method {method}, {pairs} pairs, both directions. Percent matched (95% interval).\n")
    for title, curves in (("Pose, by its confidence", tables.confidence), ("Cues", tables.cues)):
        rows = (
            [name, *("{:.1f} ({:.0f}-{:.0f})".format(*curve.at(rank)) for rank in RANKS)]
            for name, curve in curves.items()
        )
        print_table(title, ["", *(f"rank {rank}" for rank in RANKS)], rows)
    print_table(
        "Fusion weights: the mean over those ranks",
        ["beta \\ alpha", *(f"{alpha:.3g}" for alpha in tables.alphas)],
        ([f"{beta:.3g}", *row] for beta, row in zip(tables.betas, tables.grid.tolist(), strict=True)),
    )


def _print_json(tables: "Tables", method: str, pairs: int) -> None:
    def rates(curves: Mapping[str, Curve]) -> dict[str, object]:
        return {
            name: {f"rank{k}": dict(zip(("rate", "low", "high"), curve.at(k), strict=True)) for k in RANKS}
            for name, curve in curves.items()
        }

    weights = {"alphas": tables.alphas.tolist(), "betas": tables.betas.tolist(), "grid": tables.grid.tolist()}
    found = {"confidence": rates(tables.confidence), "cues": rates(tables.cues), "weights": weights}
    print_json({"method": method, "pairs": pairs, **found})
