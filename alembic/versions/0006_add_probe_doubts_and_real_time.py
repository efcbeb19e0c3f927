"""Add the doubts about probe videos, and whether a clip is in real time."""

import sqlalchemy as sa

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("doubts", sa.Column("probe_starts_at", sa.Double(), nullable=True))
    op.add_column("clips", sa.Column("real_time", sa.Boolean(), nullable=False, server_default=sa.true()))
