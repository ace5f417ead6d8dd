"""Each row of evidence says what it is."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("evidence", sa.Column("kind", sa.Text(), nullable=False, server_default="stroke"))
    op.execute("UPDATE evidence SET kind = 'flagged' WHERE NOT counts")
    op.execute("UPDATE evidence SET kind = 'rest' WHERE counts AND ink IS NULL")
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "feed",
        sa.Column("id", key, primary_key=True),
        sa.Column("position", key, nullable=True, index=True),
        sa.Column("at", sa.Double(), nullable=False, index=True),
        sa.Column("pen", sa.Text(), nullable=False, index=True),
        sa.Column("writer_id", key, nullable=True, index=True),
        sa.Column("body", sa.LargeBinary(), nullable=True),
    )
