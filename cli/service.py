"""What the commands that run beside the database share."""

from collections.abc import Iterator
from contextlib import contextmanager

from cli.errors import CommandError


@contextmanager
def explained() -> Iterator[None]:
    """Turn a wrong setting, or a server that is away, into one line."""
    import sqlalchemy as sa
    from pydantic import ValidationError

    from app.faults import StorageError
    from app.problems import Problem
    from crossview.errors import DeviceError, ModelError

    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        name = f"CROSSVIEW_{name.upper()}" if error.title.endswith("Settings") else name
        raise CommandError(f"{name}: {fault['msg']}") from error
    except sa.exc.OperationalError as error:
        raise CommandError(f"cannot use the database: {str(error.orig).splitlines()[0]}") from error
    except sa.exc.ArgumentError as error:
        raise CommandError("CROSSVIEW_DATABASE_URL is not a sqlite:// or postgresql:// URL") from error
    except StorageError as error:
        raise CommandError(f"cannot use the storage: {error}") from error
    except Problem as error:
        raise CommandError(error.detail) from error
    except (DeviceError, ModelError, OSError) as error:
        raise CommandError(str(error)) from error
