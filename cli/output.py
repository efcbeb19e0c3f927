"""Tables on standard output; progress and remarks on standard error. Names are never read as markup."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.status import Status
from rich.table import Table
from rich.text import Text

_LOG_EVERY_S = 10
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with anything that a terminal would obey, or could not encode, spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)  # which a progress bar redirects, to keep clear of it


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
    if console.measure(table).maximum >= console.width:
        table.padding = (0, 1, 0, 0)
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


@contextmanager
def meter(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show progress and the time left: a bar on a terminal, and a line now and then in a log.

    Gives a function to call with how much is done.
    """
    console = Console(stderr=True)
    columns = TextColumn(label), BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
    bar = Progress(
        *columns, console=console, transient=True, speed_estimate_period=300, disable=not console.is_terminal
    )
    task, logged_at = bar.add_task(label, total=total), time.monotonic()

    def advance_to(done: float) -> None:
        nonlocal logged_at
        bar.update(task, completed=done)
        if bar.disable and time.monotonic() > logged_at + _LOG_EVERY_S:
            logged_at, state = time.monotonic(), bar.tasks[0]
            left = "" if state.time_remaining is None else f", {clock(state.time_remaining)} left"
            remark(f"{label}: {state.percentage:.0f}%{left}")

    with bar:
        yield advance_to


def working(label: str) -> Status:
    """A spinner, on a terminal, for a wait of unknown length."""
    return Console(stderr=True).status(label)
