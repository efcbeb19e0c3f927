"""The entry point. A subcommand's module is imported only when that subcommand is run."""

from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from cli.errors import CommandError
from cli.output import printable

# The module `cli.NAME` defines `NAME`: a function, or a `typer.Typer` for a group of commands.
COMMANDS = {
    "serve": "Run the API and local workers.",
    "worker": "Run one more worker, on any machine.",
    "keys": "Create, list and revoke API keys.",
    "upload": "Upload videos, or a folder with a camera in each subfolder.",
    "identify": "Find the same person in a scene's other cameras.",
    "sync": "Find the offsets between a scene's camera clocks.",
    "people": "List who is who across a scene's cameras.",
    "export": "Save a report, people, boxes or poses as a file.",
    "evaluate": "Measure matching on a folder of pairs, with no service.",
    "regress": "Train and run pose regression for fixed cameras.",
}


class LazyGroup(TyperGroup):
    """Lists the commands from their summaries, and loads the one that is asked for."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, summary in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            target = getattr(import_module(f"cli.{name}"), name)
            holder = typer.Typer()
            if isinstance(target, typer.Typer):
                holder.add_typer(target, name=name)
            else:
                holder.command(name)(target)
            self.add_command(typer.main.get_group(holder).commands[name])
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except CommandError as error:
            typer.echo(printable(f"Error: {error}"), err=True)
            raise typer.Exit(1) from error


app = typer.Typer(cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(version("crossview"))
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Match people across the cameras of one scene."""
