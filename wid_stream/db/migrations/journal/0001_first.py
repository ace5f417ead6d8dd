"""Live ink, snapshots, evidence and the outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "authors",
        sa.Column("session_id", Key, nullable=False),
        sa.Column("writer_id", Key, nullable=False),
        sa.PrimaryKeyConstraint("session_id", "writer_id"),
    )
    op.create_table(
        "evidence",
        sa.Column("watch_id", Key, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("written_at", sa.Double(), nullable=True),
        sa.Column("counts", sa.Boolean(), nullable=False),
        sa.Column("ink", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("watch_id", "position"),
    )
    op.create_table(
        "findings",
        sa.Column("watch_id", Key, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("likely_id", Key, nullable=True),
        sa.Column("swapped_with", Key, nullable=True),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("watch_id", "count"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", Key, nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("stream_id", Key, nullable=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "sessions",
        sa.Column("id", Key, nullable=False),
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("active_at", sa.Double(), nullable=False),
        sa.Column("resting", sa.Boolean(), nullable=False),
        sa.Column("holds_ink", sa.Boolean(), nullable=False),
        sa.Column("arrivals", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("pen", "name"),
    )
    op.create_index(op.f("ix_sessions_resting"), "sessions", ["resting"], unique=False)
    op.create_table(
        "snapshots",
        sa.Column("stream_id", Key, nullable=False),
        sa.Column("cursor", sa.Integer(), nullable=False),
        sa.Column("summary", sa.LargeBinary(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("stream_id"),
    )
    op.create_table(
        "strokes",
        sa.Column("session_id", Key, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("written_at", sa.Double(), nullable=True),
        sa.Column("watch_id", Key, nullable=True),
        sa.Column("counts", sa.Boolean(), nullable=False),
        sa.Column("ink", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("session_id", "number"),
    )
