"""What workers pass to one another, and what spares a large journal from being scanned."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "relays",
        sa.Column("id", Key, primary_key=True),
        sa.Column("watch_id", Key, nullable=False),
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("written_at", sa.Double(), nullable=True),
        sa.Column("counts", sa.Boolean(), nullable=False),
        sa.Column("ink", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "surveys",
        sa.Column("worker", sa.Text(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "activities",
        sa.Column("watch_id", Key, primary_key=True),
        sa.Column("cursor", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    watched = sa.text("watch_id IS NOT NULL")
    op.create_index("ix_strokes_watch_id", "strokes", ["watch_id"], sqlite_where=watched, postgresql_where=watched)
