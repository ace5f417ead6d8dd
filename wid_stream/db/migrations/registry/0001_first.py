"""Writers, their ink, and sittings."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", Key, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("writer_id", Key, nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_audit_at"), "audit", ["at"], unique=False)
    op.create_table(
        "calibrations",
        sa.Column("toolkit", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("toolkit"),
    )
    op.create_table(
        "erasures",
        sa.Column("id", Key, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "fits",
        sa.Column("stamp", Key, nullable=False),
        sa.Column("basis", sa.LargeBinary(), nullable=False),
        sa.Column("toolkit", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("toolkit"),
    )
    op.create_table(
        "pens",
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=True),
        sa.Column("recognizer", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("pen"),
    )
    op.create_table(
        "site",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("revision", Key, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "sittings",
        sa.Column("id", Key, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("rehearsal", sa.Boolean(), nullable=False),
        sa.Column("keep_days", sa.Double(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=True),
        sa.Column("closed_at", sa.Double(), nullable=True),
        sa.Column("pinned", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", Key, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("pen", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "writers",
        sa.Column("id", Key, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("changed", Key, nullable=False),
        sa.Column("route", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "aliases",
        sa.Column("id", Key, nullable=False),
        sa.Column("writer_id", Key, nullable=False),
        sa.ForeignKeyConstraint(["writer_id"], ["writers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_aliases_writer_id"), "aliases", ["writer_id"], unique=False)
    op.create_table(
        "memberships",
        sa.Column("writer_id", Key, nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["writer_id"], ["writers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("writer_id", "group_name"),
    )
    op.create_table(
        "profiles",
        sa.Column("writer_id", Key, nullable=False),
        sa.Column("changed", Key, nullable=False),
        sa.Column("characters", sa.Integer(), nullable=False),
        sa.Column("toolkit", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["writer_id"], ["writers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("writer_id", "toolkit"),
    )
    op.create_table(
        "samples",
        sa.Column("id", Key, nullable=False),
        sa.Column("writer_id", Key, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("strokes", sa.Integer(), nullable=False),
        sa.Column("enrolled_at", sa.Double(), nullable=False),
        sa.Column("ink", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["writer_id"], ["writers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("writer_id", "digest"),
    )
    op.create_index(op.f("ix_samples_writer_id"), "samples", ["writer_id"], unique=False)
    op.create_table(
        "watches",
        sa.Column("id", Key, nullable=False),
        sa.Column("sitting_id", Key, nullable=True),
        sa.Column("writer_id", Key, nullable=False),
        sa.Column("profile", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["sitting_id"], ["sittings.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["writer_id"], ["writers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_watches_sitting_id"), "watches", ["sitting_id"], unique=False)
    op.create_index(op.f("ix_watches_writer_id"), "watches", ["writer_id"], unique=False)
    op.create_table(
        "analyses",
        sa.Column("sample_id", Key, nullable=False),
        sa.Column("characters", sa.Integer(), nullable=False),
        sa.Column("toolkit", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["sample_id"], ["samples.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sample_id", "toolkit"),
    )
    op.create_table(
        "placements",
        sa.Column("id", Key, nullable=False),
        sa.Column("watch_id", Key, nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("seat", sa.Text(), nullable=False),
        sa.Column("exempt", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["watch_id"], ["watches.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_placements_watch_id"), "placements", ["watch_id"], unique=False)
    op.create_table(
        "reviews",
        sa.Column("watch_id", Key, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["watch_id"], ["watches.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("watch_id", "count"),
    )
