"""`crossview worker`: one more worker."""

from cli.service import explained


def worker() -> None:
    """Run one worker, on any machine that has the service's database and storage settings."""
    from app.settings import Settings
    from workers.main import run

    with explained():
        run(Settings())
