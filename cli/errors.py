"""How a command reports a failure that its user can put right."""


class CommandError(Exception):
    """Ends the command with this message on standard error, exit status 1 and no traceback."""
