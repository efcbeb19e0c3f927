"""Runs the migrations on the connection that `app.database` supplies.

Do not use Alembic's batch mode: on SQLite it drops the old table, which would cascade.
"""

from alembic import context
from app.tables import Base

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
context.run_migrations()
