"""Faults of the machine that cross between processes. It imports little, to keep sandboxes small."""

import errno


class StorageError(Exception):
    """The storage is away, or refuses."""


def is_out_of_space(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
