"""`python -m app.revise "Add a table"` drafts the migration from the last revision to today's tables."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic.script import ScriptDirectory

from alembic import command
from app.database import Database, migrations
from app.settings import Settings


def load_tables() -> None:
    """Import every feature's tables, so that `Base.metadata` is whole."""
    for path in Path(__file__).parent.glob("*/tables.py"):
        import_module(f"app.{path.parent.name}.tables")


def revise(message: str) -> None:
    load_tables()
    with (
        TemporaryDirectory() as folder,
        Database(Settings(data_dir=Path(folder), database_url=None)).write() as session,
    ):
        config = migrations(session.connection())
        command.upgrade(config, "head")
        number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
        command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    revise(sys.argv[1])
