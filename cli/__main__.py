"""`python -m cli`, for starting the command with a chosen interpreter."""

from cli.main import app

app(prog_name="crossview")
