from datetime import UTC, datetime, timedelta

import pytest
import typer

from cli.options import moment_or_elapsed


@pytest.mark.parametrize("text", ["3690.5", "61:30.5", "1:01:30.5"])
def test_elapsed_time(text):
    assert moment_or_elapsed(text) == timedelta(seconds=3690.5)


def test_a_time_with_a_zone():
    assert moment_or_elapsed("2026-05-01T14:00:00+02:00") == datetime(2026, 5, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "-5", "nan", "inf", "1:2:3:4", "1e99", "2026-05-01T12:00", "a-b"])
def test_anything_else_is_refused(text):
    with pytest.raises(typer.BadParameter):
        moment_or_elapsed(text)
