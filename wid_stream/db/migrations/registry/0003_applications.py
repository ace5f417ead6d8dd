"""Short-lived tokens for pens in apps, and a record of each sitting that is only ever added to."""

import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _keep_what_checks_find()
    op.add_column("erasures", sa.Column("name_digest", sa.LargeBinary()))
    op.add_column("tokens", sa.Column("expires_at", sa.Double()))
    _keep_each_sittings_record()
    _compose_group_names()
    _enroll_halls_and_let_writers_expire()
    _keep_adapted_models()
    op.create_table(
        "pen_tokens",
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sa.Column("issuer_id", Key, sa.ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False, index=True),
    )


def _keep_each_sittings_record() -> None:
    op.add_column("placements", sa.Column("actor", sa.Text()))
    _give_reviews_keys()
    op.create_table(
        "spot_checks",
        sa.Column("id", Key, primary_key=True),
        _owner("watch_id", "watches.id"),
        sa.Column("count", sa.Integer()),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("started_by", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("sample_first", sa.Integer()),
        sa.Column("sample", sa.LargeBinary()),
        sa.Column("outcome", sa.Text()),
        sa.Column("score", sa.Double()),
        sa.Column("note", sa.Text()),
        sa.Column("finished_by", sa.Text()),
        sa.Column("finished_at", sa.Double()),
    )
    op.create_table(
        "history",
        sa.Column("id", Key, primary_key=True),
        _owner("sitting_id", "sittings.id"),
        _owner("watch_id", "watches.id", nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
    )


def _enroll_halls_and_let_writers_expire() -> None:
    op.add_column("writers", sa.Column("expires_at", sa.Double()))
    op.create_index("ix_writers_expires_at", "writers", ["expires_at"])
    op.create_table(
        "halls",
        sa.Column("id", Key, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False, unique=True),
        sa.Column("group_name", sa.Text()),
        sa.Column("started_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "hall_seats",
        sa.Column("id", Key, primary_key=True),
        _owner("hall_id", "halls.id"),
        _owner("writer_id", "writers.id"),
        _owner("watch_id", "watches.id", nullable=True),
        sa.Column("pen", sa.Text(), nullable=False),
        sa.Column("seat", sa.Text(), nullable=False),
        sa.Column("enrolled", sa.LargeBinary(), nullable=False),
        sa.Column("doubts", sa.LargeBinary(), nullable=False),
    )


def _keep_adapted_models() -> None:
    op.add_column("sittings", sa.Column("adaptation_id", Key))
    op.create_table(
        "adaptations",
        sa.Column("id", Key, primary_key=True),
        sa.Column("installed", sa.Text(), nullable=False),
        sa.Column("toolkit", sa.Text(), nullable=False),
        sa.Column("files", sa.LargeBinary(), nullable=False),
        sa.Column("in_use", sa.Boolean(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "adapted_samples",
        sa.Column("adaptation_id", Key, sa.ForeignKey("adaptations.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("sample_id", Key, primary_key=True),
        sa.Column("writer_id", Key, nullable=False),
    )


def _owner(name: str, of: str, nullable: bool = False) -> sa.Column[int]:
    return sa.Column(name, Key, sa.ForeignKey(of, ondelete="CASCADE"), nullable=nullable, index=True)


def _give_reviews_keys() -> None:
    """An alert had room for one review. SQLite cannot change a primary key, so the table is made anew."""
    connection = op.get_bind()
    old = connection.execute(sa.Table("reviews", sa.MetaData(), autoload_with=connection).select()).mappings().all()
    op.drop_table("reviews")
    reviews = op.create_table(
        "reviews",
        sa.Column("id", Key, primary_key=True),
        _owner("watch_id", "watches.id"),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
    )
    op.bulk_insert(reviews, [{"id": key, **row} for key, row in enumerate(old, start=1)])


def _compose_group_names() -> None:
    """An accent could be stored in either Unicode form, which made two groups of one."""
    connection = op.get_bind()
    memberships = sa.table("memberships", sa.column("writer_id"), sa.column("group_name"))
    pens = sa.table("pens", sa.column("group_name"))
    for name in set(connection.scalars(sa.union(sa.select(memberships.c.group_name), sa.select(pens.c.group_name)))):
        if name and (composed := unicodedata.normalize("NFC", name)) != name:
            in_both = sa.select(memberships.c.writer_id).where(memberships.c.group_name == composed).correlate(None)
            op.execute(
                memberships.delete().where(memberships.c.group_name == name, memberships.c.writer_id.in_(in_both))
            )
            for table in (memberships, pens):
                op.execute(table.update().where(table.c.group_name == name).values(group_name=composed))


def _keep_what_checks_find() -> None:
    op.add_column("writers", sa.Column("listed", sa.Boolean()))
    for name in ("file", "mark", "merged_from"):
        op.add_column("samples", sa.Column(name, sa.Text()))
    op.create_index("ix_samples_mark", "samples", ["mark"])
    op.create_table(
        "lookalikes",
        sa.Column("writer_id", Key, sa.ForeignKey("writers.id", ondelete="CASCADE"), primary_key=True),
        _owner("other_id", "writers.id"),
    )
