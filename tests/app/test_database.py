import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from alembic import command
from app.database import Database, migrations
from app.jobs import MAKE_PREVIEW, enqueue
from app.revise import load_tables
from app.settings import Settings
from app.tables import Base, Scene, TrackRow

FIRST_SCHEMA = Path(__file__).with_name("first_schema.sql")


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    db = Database(Settings(data_dir=tmp_path, database_url=url))
    yield db
    db.engine.dispose()


def assert_matches_the_models(db):
    load_tables()
    ours = {"include_name": lambda name, kind, _: kind != "table" or name in Base.metadata.tables}
    with db.read() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection(), opts=ours), Base.metadata) == []
        )
        assert len(ScriptDirectory.from_config(migrations(session.connection())).get_heads()) == 1


def test_the_migrations_give_the_models_however_many_run_them(db):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(Database.migrate, [db] * 3))
    assert_matches_the_models(db)


def test_a_database_of_the_first_schema_is_upgraded_with_its_rows(db):
    script = FIRST_SCHEMA.read_text()
    if db.is_sqlite:
        with closing(sqlite3.connect(db.url.database)) as stored:
            stored.executescript(script)
    else:
        with closing(sqlite3.connect(":memory:")) as stored, db.write() as session:
            stored.executescript(script)
            stored.row_factory = sqlite3.Row
            command.upgrade(migrations(session.connection()), "0001")
            for name in ("scenes", "cameras", "clips", "tracks"):
                rows = [dict(row) for row in stored.execute(f"SELECT * FROM {name}")]
                session.execute(
                    sa.Table(name, sa.MetaData(), autoload_with=session.connection()).insert(), rows
                )

    db.migrate()

    assert_matches_the_models(db)
    with db.read() as session:
        track = session.scalars(sa.select(TrackRow)).one()
        assert (track.features, track.clip.camera.offset_s, track.clip.scene.name) == (
            b"features",
            1.5,
            "yard",
        )


def test_every_cascade_has_an_index_to_follow():
    load_tables()
    for table in Base.metadata.tables.values():
        unique = [each for each in table.constraints if not isinstance(each, sa.ForeignKeyConstraint)]
        leading = {next(iter(index.columns)).name for index in (*table.indexes, *unique) if index.columns}
        assert {key.parent.name for key in table.foreign_keys} <= leading, table.name


def test_writers_take_turns_and_a_reader_keeps_its_snapshot(db):
    db.migrate()
    with db.write() as session:
        session.add(Scene(id="s", name="s", method="paper"))

    def raise_revision(_):
        with db.write() as session:
            session.get(Scene, "s").revision += 1

    revision = sa.select(Scene.revision)
    with db.read() as before, ThreadPoolExecutor(8) as pool:
        assert before.scalar(revision) == 0
        list(pool.map(raise_revision, range(40)))
        assert before.scalar(revision) == 0
    with db.read() as after:
        assert after.scalar(revision) == 40


def test_a_job_exists_only_if_its_transaction_commits(db):
    db.migrate()
    with pytest.raises(ZeroDivisionError), db.write() as session:
        enqueue(session, MAKE_PREVIEW, "undone")
        raise ZeroDivisionError
    for _ in range(2):
        with db.write() as session:
            enqueue(session, MAKE_PREVIEW, "kept", once="kept")

    jobs = db.queue.list_workflows(load_input=True)
    assert [list(job.input["args"]) for job in jobs] == [["kept"]]
