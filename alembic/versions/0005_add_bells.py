"""Add the bells that wake workers."""

import sqlalchemy as sa

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "bells",
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("rings", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("queue", name=op.f("pk_bells")),
    )
