"""Transactions, the same on SQLite and on PostgreSQL.

A reader sees one snapshot and waits for nobody. Writers take turns on both databases, so a write
never races another and events are numbered in the order of their commits. Keep writes short.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic.config import Config
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from filelock import FileLock
from sqlalchemy.orm import Session

from alembic import command
from app.settings import Settings

APPLICATION = "crossview"
_PATIENCE_S = 30
_LONGEST_POLL_S = 0.1  # of SQLite's busy handler
_WRITERS_TURN = 0x63726F73  # names an advisory lock


class Database:
    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._migrating = FileLock(settings.data_dir / "migrate.lock")
        default = sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "crossview.db"))
        self.url = sa.make_url(settings.database_url or default)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = self.connect()
        self.queue = DBOSClient(
            system_database_engine=self.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
        )

    def connect(self, *, durable: bool = True) -> sa.Engine:
        """A new pool. If not `durable`, a power cut may undo its last commits, which are then quicker."""
        if not self.is_sqlite:
            options = (
                f"-c lock_timeout={_PATIENCE_S}s -c idle_in_transaction_session_timeout={4 * _PATIENCE_S}s"
                f" -c synchronous_commit={'on' if durable else 'off'}"
            )
            return sa.create_engine(
                self.url.set(drivername="postgresql+psycopg"),
                connect_args={"connect_timeout": 5, "options": options},
                pool_pre_ping=True,
                hide_parameters=True,
            )
        engine = sa.create_engine(
            self.url, connect_args={"timeout": _PATIENCE_S}, max_overflow=-1, hide_parameters=True
        )

        @sa.event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            # secure_delete overwrites deleted rows, which would otherwise linger in free pages.
            connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
                f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'};"
            )

        return engine

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A snapshot. Rows loaded in it can still be read after it ends."""
        with Session(self.engine) as session:
            begin = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            session.connection().exec_driver_sql(begin)
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """The only writer until the block ends, which commits. Do not nest two."""
        with Session(self.engine, expire_on_commit=False, info={"queue": self.queue}) as session:
            begin = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITERS_TURN})"
            session.connection().exec_driver_sql(begin)
            yield session
            session.commit()

    def give_way(self) -> None:
        """Call between the transactions of a long task. SQLite's writers poll for their turn, in no order."""
        if self.is_sqlite:
            time.sleep(_LONGEST_POLL_S)

    def migrate(self) -> None:
        """Bring the schema up to date. Any number of processes may do this at once."""
        with self._migrating:  # SQLite does not wait for its turn to switch a new file to WAL
            with self.write() as session:
                command.upgrade(migrations(session.connection()), "heads")
            DBOS.migrate(self.url.render_as_string(hide_password=False))

    def scrub(self) -> bool:
        """Empty SQLite's write-ahead log, which holds copies of deleted rows. False if it is in use."""
        if not self.is_sqlite:
            return True
        with self.engine.connect() as connection:
            # Writers wait while the checkpoint does, so it gives up early on a long reader.
            connection.exec_driver_sql("PRAGMA busy_timeout=200")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={1000 * _PATIENCE_S}")


def migrations(connection: sa.Connection) -> Config:
    """Alembic's configuration. Its scripts are in `alembic/` in a checkout, and inside `app` in a wheel."""
    package = Path(__file__).parent
    scripts = package / "migrations" if (package / "migrations").is_dir() else package.parent / "alembic"
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config


def database_time(session: Session) -> float:
    """Unix time by the one clock that every machine shares."""
    if session.get_bind().dialect.name == "sqlite":
        return time.time()
    return float(session.scalars(sa.select(sa.extract("epoch", sa.func.clock_timestamp()))).one())
