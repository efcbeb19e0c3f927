from pathlib import Path

import pytest
import sqlalchemy as sa

from app.database import Database
from app.metrics.counters import JobMeter
from app.metrics.tables import Total
from app.settings import Settings


def test_workers_add_up_and_a_failed_save_loses_nothing(tmp_path: Path):
    def divide(by: int) -> None:
        _ = 1 / by

    db = Database(Settings(data_dir=tmp_path, database_url=None))
    one, other = JobMeter(db), JobMeter(db)
    one.measured("idle", divide)
    one.measured("divide", divide)(1)
    with pytest.raises(ZeroDivisionError):
        other.measured("divide", divide)(0)
    with pytest.raises(sa.exc.OperationalError):
        one.save()  # there is no table yet
    db.migrate()
    for meter in (one, other, one):
        meter.save()

    with db.read() as session:
        totals = {(total.name, total.label): total.value for total in session.scalars(sa.select(Total))}
    assert (totals["jobs", "divide"], totals["job_errors", "divide"], totals["jobs", "idle"]) == (2, 1, 0)
    assert totals["job_seconds", "divide"] > 0
