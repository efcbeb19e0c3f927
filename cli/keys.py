"""`crossview keys`: API keys, straight in the database, so no server has to run."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from cli.errors import CommandError
from cli.output import print_json, print_table
from cli.service import explained

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@contextmanager
def _transaction() -> Iterator["Session"]:
    from app.database import Database
    from app.settings import Settings

    with explained():
        db = Database(Settings())
        db.migrate()
        with db.write() as session:
            yield session


@keys.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what uses it. The audit log shows this.")],
    scope: Annotated[list[str], typer.Option(help="upload, identify, read, review or admin. Repeatable.")],
    scene: Annotated[list[str] | None, typer.Option(help="Limit it to this scene. Repeatable.")] = None,
    expires_in_days: Annotated[float | None, typer.Option(min=0, max=36500)] = None,
) -> None:
    """Make a key and print it. It is shown only this once."""
    from app.keys.schemas import KeyRequest
    from app.keys.service import create_key

    expires_at = None if expires_in_days is None else datetime.now(UTC) + timedelta(days=expires_in_days)
    scopes = [each for option in scope for each in option.split(",")]
    with _transaction() as session:
        fields = {"name": name, "scopes": scopes, "scenes": scene or [], "expires_at": expires_at}
        _, secret = create_key(session, KeyRequest.model_validate(fields))
    typer.echo(secret)


@keys.command("list")
def list_keys(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the keys, without their secrets."""
    import sqlalchemy as sa

    from app.keys.schemas import KeyOut
    from app.keys.tables import Key

    with _transaction() as session:
        rows = [KeyOut.model_validate(key) for key in session.scalars(sa.select(Key).order_by(Key.id))]
    if as_json:
        print_json([key.model_dump(mode="json") for key in rows])
        return
    print_table(
        "Keys",
        ["id", "name", "scopes", "scenes", "expires", "revoked"],
        [
            [key.id, key.name, ", ".join(key.scopes), ", ".join(key.scenes) or "all"]
            + [f"{moment:%Y-%m-%d %H:%M}" if moment else "" for moment in (key.expires_at, key.revoked_at)]
            for key in rows
        ],
    )


@keys.command()
def revoke(key: Annotated[str, typer.Argument(help="The key's name or id.")]) -> None:
    """Stop a key from working, at once."""
    import sqlalchemy as sa

    from app.keys.service import revoke_key
    from app.keys.tables import Key

    with _transaction() as session:
        named = sa.select(Key).where((Key.id == key) | (Key.name == key), Key.revoked_at.is_(None))
        found = session.scalars(named).all()
        if len(found) != 1:
            raise CommandError(
                f"{len(found)} unrevoked keys match {key!r}; 'crossview keys list' has their ids"
            )
        revoke_key(session, found[0])
