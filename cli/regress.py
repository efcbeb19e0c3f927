"""`crossview regress`: train and run pose regression for a rig of fixed cameras."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from cli.errors import CommandError
from cli.output import remark, working
from crossview.multiview import PoseSequence, to_bvh, to_trc
from crossview.multiview.regression.features import Feature
from crossview.multiview.regression.model import RigModel
from crossview.multiview.regression.table import RigError, Unit, Up
from crossview.skeleton import JOINT_NAMES

regress = typer.Typer(
    help="Train and run pose regression for fixed cameras. A take is a folder with a video from each.",
    no_args_is_help=True,
)

_FOLDER = partial(typer.Argument, exists=True, file_okay=False)


@regress.command()
def fit(
    takes: Annotated[list[Path], _FOLDER(help="Takes that also hold poses.csv, with a row for each frame.")],
    background: Annotated[Path, typer.Option(exists=True, file_okay=False, help="A take of the empty room.")],
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="Where to save the model.")],
    feature: Annotated[Feature, typer.Option(help="How a frame is described.")] = "cp-sift",
    unit: Annotated[Unit, typer.Option(help="Of the positions in poses.csv.")] = "m",
    up: Annotated[Up, typer.Option(help="The axis that points up in poses.csv.")] = "y",
) -> None:
    """Learn a rig from takes with reference poses."""
    with _working(output) as on_frame:
        model = RigModel.fit(takes, background, feature, unit, up, on_frame)
        output.write_bytes(model.to_bytes())
    remark(f"Learned from {len(model.inputs)} frames of {', '.join(model.backgrounds)}. Saved {output}.")


@regress.command()
def predict(
    model: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From `regress fit`.")],
    take: Annotated[Path, _FOLDER(help="A take from the same cameras.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", dir_okay=False, help="A .json, .trc or .bvh file. By default, print JSON."
        ),
    ] = None,
) -> None:
    """Estimate the 3D pose in every frame of a take."""
    write = {".json": _to_json, ".trc": to_trc, ".bvh": to_bvh}.get(
        output.suffix.lower() if output else ".json"
    )
    if write is None:
        raise CommandError(f"{output} must end in .json, .trc or .bvh")
    with _working(output) as on_frame:
        text = write(RigModel.load(model).predict(take, on_frame))
        if output:
            output.write_text(text, "utf-8")
    if not output:
        typer.echo(text)


@contextmanager
def _working(output: Path | None) -> Iterator[Callable[[], object]]:
    """Count frames beside a spinner, and turn what the user can put right into a one-line error."""
    if output and not output.parent.is_dir():
        raise CommandError(f"there is no folder {output.parent} to write in")
    try:
        with working("Reading") as status:
            frames = count(1)
            yield lambda: status.update(f"Working: {next(frames)} frames read")
    except (RigError, OSError) as error:
        raise CommandError(str(error)) from error


def _to_json(sequence: PoseSequence) -> str:
    arrays = {name: array.round(4).tolist() for name, array in sequence._asdict().items()}
    return json.dumps({"joint_names": JOINT_NAMES, **arrays})
