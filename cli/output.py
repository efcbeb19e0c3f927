"""Tables on standard output; progress and remarks on standard error. Names are never read as markup."""

import json
import re
from collections.abc import Iterable, Sequence

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with anything that a terminal would obey, or could not encode, spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def remark(text: str) -> None:
    # Through rich, which keeps the line clear of a progress bar.
    Console(stderr=True).print(Text(printable(text)), soft_wrap=True)


def print_json(body: object) -> None:
    typer.echo(json.dumps(body, indent=2))


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Floats get two decimals and None a dash."""
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    # Into a pipe, ids stay on one line for grep and cut.
    console = Console() if Console().is_terminal else Console(width=400)
    console.print(Text(printable(title), style="bold"), soft_wrap=True)
    if table.row_count:
        console.print(table)
    console.print()


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:z.2f}" if isinstance(value, float) else str(value)


def clock(time_s: float) -> str:
    """Seconds as 1:05 or 2:01:05."""
    minutes, seconds = divmod(round(time_s), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def progress_bar(*columns: ProgressColumn) -> Progress:
    label = TextColumn("{task.description}", markup=False)
    return Progress(label, BarColumn(), *columns, console=Console(stderr=True))
