"""Reproduce the regression paper's tables on a rendered rig, and set the service's fusion beside them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from platformdirs import user_cache_path
from rich.progress import track

from crossview.analysis import Analyser
from lab.multiview.fusion import fusion_errors
from lab.multiview.regression import COMBINATIONS, FEATURES, REGRESSORS, Result, experiments
from lab.multiview.rig import ACTIONS, SUBJECTS, render_rig, take_folder


def main(
    source: Annotated[Path, typer.Argument(exists=True, help="Holds `avatars` and `mocap`.")],
    rig: Annotated[
        Path | None, typer.Option(help="Keeps the rendered takes. By default, in the cache.")
    ] = None,
    regression: bool = True,
    fusion: bool = True,
) -> None:
    """Print the tables as Markdown."""
    rig = rig or user_cache_path("crossview") / "rig"
    render_rig(source, rig)
    if regression:
        print_regression(
            [found for action in track(ACTIONS, "Regressing") for found in experiments(rig, action)]
        )
    if fusion:
        analyser = Analyser("learned")
        errors = [
            [fusion_errors(analyser, take_folder(rig, action, subject, "test")) for subject in SUBJECTS]
            for action in track(ACTIONS, "Fusing")
        ]
        rows = {
            name: [float(np.mean([take[name] for take in takes])) for takes in errors]
            for name in errors[0][0]
        }
        print_table("Fusion, mm", rows.items())


def print_regression(results: list[Result]) -> None:
    def row(
        feature: str, regressor: str, cameras: Sequence[tuple[str, ...]], unit: str = "degrees"
    ) -> list[float]:
        chosen = [
            r for r in results if (r.feature, r.regressor) == (feature, regressor) and r.cameras in cameras
        ]
        return [
            float(np.mean([getattr(r, unit) for r in chosen if r.action == action])) for action in ACTIONS
        ]

    models = [(feature, regressor) for regressor in REGRESSORS for feature in FEATURES]
    print_table("Table I: C1-C2, degrees", ((f"{r}, {f}", row(f, r, [("C1", "C2")])) for f, r in models))
    print_table(
        "Table II: by the number of views, degrees",
        (
            (f"{r}, {f}, {count}", row(f, r, [cameras for cameras in COMBINATIONS if len(cameras) == count]))
            for r in ("GP", "ML")
            for f in ("cp-sift", "raw")
            for count in (1, 2, 3)
        ),
    )
    print_table("GP, cp-sift, degrees", (("-".join(c), row("cp-sift", "GP", [c])) for c in COMBINATIONS))
    in_mm = {f"{f}, {'-'.join(c)}": row(f, "GP", [c], "mm") for f in FEATURES for c in COMBINATIONS}
    print_table("The best Gaussian processes, mm", sorted(in_mm.items(), key=lambda item: sum(item[1]))[:3])


def print_table(title: str, rows: Iterable[tuple[str, Sequence[float]]]) -> None:
    print(f"\n| {title} | {' | '.join(ACTIONS)} | mean |\n|---|{'--:|' * (len(ACTIONS) + 1)}")
    for name, values in rows:
        print(f"| {name} | {' | '.join(f'{value:.1f}' for value in (*values, np.mean(values)))} |")


typer.run(main)
