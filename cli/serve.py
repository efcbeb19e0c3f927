"""`crossview serve`: the API and local workers."""

import gc
import os
import signal
import socket
from typing import Annotated

import typer

from cli.errors import CommandError
from cli.service import explained

_DRAIN_S = 10
_KEEP_ALIVE_S = 75  # longer than clients and proxies wait, so that they are the ones to close


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[
        int | None,
        typer.Option(min=0, help="0 runs the API alone.", show_default="one per core, as memory allows"),
    ] = None,
) -> None:
    """Migrate the database, then run the API and local workers."""
    # Before the slow imports, so that a client which starts at the same time waits instead of being refused.
    listener = _listen(host, port)

    import sqlalchemy as sa
    import uvicorn
    from threadpoolctl import threadpool_limits

    from app.keys.tables import Key
    from app.logs import configure_logging
    from app.main import create_app
    from app.service import Service
    from app.settings import Settings
    from workers.capacity import suitable_workers
    from workers.supervisor import local_workers

    with explained():
        settings = Settings()
        configure_logging(settings.log_level)
        service = Service(settings)
        service.db.migrate()
        with service.db.read() as session:
            has_key = any(key.active for key in session.scalars(sa.select(Key)))
        app = create_app(service)
        count = suitable_workers(settings.device, settings.threads) if workers is None else workers
    gc.freeze()  # or full collections would walk every imported module, in the middle of requests
    threadpool_limits(1)  # requests already run side by side
    address = f"[{host}]" if ":" in host else host
    typer.echo(
        f"crossview is at http://{address}:{port}, with {count} worker(s) and its data in {settings.data_dir}"
    )
    if not has_key:
        typer.echo("It has no API key yet. Make one with: crossview keys create NAME --scope admin")

    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_DRAIN_S,
        timeout_keep_alive=_KEEP_ALIVE_S,
    )
    server, failed = uvicorn.Server(config), False

    def give_up() -> None:
        nonlocal failed
        failed = server.should_exit = True

    # uvicorn raises the signal again once it has drained, which must not end the process yet.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, server.handle_exit)
    with local_workers(settings, count, give_up):
        server.run([listener])
    if failed:
        raise CommandError("a worker cannot start, for the reason logged above")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CommandError(f"cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}") from error
