"""Kinds of evidence, what a finding rests on, checksums of snapshots, the retention clock, and the feed."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("evidence", sa.Column("kind", sa.Text(), nullable=False, server_default="stroke"))
    op.execute("UPDATE evidence SET kind = 'flagged' WHERE NOT counts")
    op.execute("UPDATE evidence SET kind = 'rest' WHERE counts AND ink IS NULL")
    op.add_column("evidence", sa.Column("ruling", sa.LargeBinary()))
    # A watch's cursor used to stay on a rest that it had read.
    op.execute(
        'UPDATE snapshots SET "cursor" = "cursor" + 1 WHERE EXISTS (SELECT 1 FROM evidence '
        "WHERE watch_id = snapshots.stream_id AND evidence.position = snapshots.cursor AND kind = 'rest')"
    )
    op.add_column("snapshots", sa.Column("checksum", sa.BigInteger()))
    op.add_column("findings", sa.Column("strength", sa.Double()))
    op.add_column("findings", sa.Column("manner", sa.Text()))
    op.add_column("findings", sa.Column("notes", sa.Text(), nullable=False, server_default=""))
    op.add_column("findings", sa.Column("reading", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("findings", sa.Column("repeats", sa.Integer()))
    op.create_table(
        "retention",
        sa.Column("id", Key, primary_key=True),
        sa.Column("believed", sa.Double(), nullable=False),
        sa.Column("claimed", sa.Double(), nullable=False),
        sa.Column("waited", sa.Double(), nullable=False),
    )
    op.execute("DELETE FROM surveys")
    op.create_table(
        "feed",
        sa.Column("id", Key, primary_key=True),
        sa.Column("position", Key, nullable=True, index=True),
        sa.Column("at", sa.Double(), nullable=False, index=True),
        sa.Column("pen", sa.Text(), nullable=False, index=True),
        sa.Column("writer_id", Key, nullable=True, index=True),
        sa.Column("body", sa.LargeBinary(), nullable=True),
    )
