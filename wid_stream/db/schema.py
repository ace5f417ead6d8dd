"""The tables. A change here needs a migration, and a new fixture under tests/stores."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

Key = BigInteger().with_variant(Integer, "sqlite")


def _key(name: str = "id", of: str | None = None, kind: Any = Key) -> Column[Any]:
    return Column(name, kind, *([ForeignKey(of, ondelete="CASCADE")] if of else []), primary_key=True)


def _needed(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(name: str, of: str, nullable: bool = False) -> Column[Any]:
    return Column(name, Key, ForeignKey(of, ondelete="CASCADE"), nullable=nullable, index=True)


# The registry is the control plane: commands write it, and daemons follow its revision.
registry = MetaData()

site = Table("site", registry, _key(kind=Text), _needed("revision", Key))
writers = Table(
    "writers",
    registry,
    _key(),  # random, so that no key is ever used twice, whatever backup is restored
    _needed("name", Text, unique=True),  # stored nowhere else, but with their own merged samples
    _needed("changed", Key),  # the revision at which the samples last changed
    Column("route", Text),
    Column("listed", Boolean),  # added from a roster, and so kept although nothing else refers to them
    Column("expires_at", Double, index=True),
)
samples = Table(
    "samples",
    registry,
    _key(),
    _owner("writer_id", "writers.id"),
    _needed("digest", LargeBinary),
    _needed("strokes", Integer),
    _needed("enrolled_at", Double),
    _needed("ink", LargeBinary),
    Column("file", Text),
    Column("mark", Text, index=True),
    Column("merged_from", Text),
    UniqueConstraint("writer_id", "digest"),
)
lookalikes = Table("lookalikes", registry, _key("writer_id", "writers.id"), _owner("other_id", "writers.id"))
aliases = Table("aliases", registry, _key(), _owner("writer_id", "writers.id"))  # keys that were merged away
erasures = Table("erasures", registry, _key(), _needed("at", Double), Column("name_digest", LargeBinary))
audit = Table(
    "audit",
    registry,
    _key(),
    _needed("at", Double, index=True),
    _needed("actor", Text),
    _needed("action", Text),
    Column("writer_id", Key),
    _needed("detail", Text),
)
tokens = Table(
    "tokens",
    registry,
    _key(),
    _needed("digest", LargeBinary, unique=True),
    _needed("label", Text),  # whose it is, as the audit log will say
    _needed("role", Text),
    Column("pen", Text),
    _needed("created_at", Double),
    Column("revoked_at", Double),
    Column("expires_at", Double),  # only the first start's token has one, until someone signs in with it
)
pen_tokens = Table(
    "pen_tokens",
    registry,
    _key("digest", kind=LargeBinary),
    _owner("issuer_id", "tokens.id"),
    _needed("pen", Text),
    _needed("expires_at", Double, index=True),
)
accounts = Table(
    "accounts",
    registry,
    _key("role", kind=Text),
    _key("name", kind=Text),
    _needed("pbkdf2", Text),  # the password's hash as Mosquitto reads it
    _needed("bcrypt", Text),  # and as NATS does
    _needed("created_at", Double),
    Column("revoked_at", Double),
)


def _derived(name: str, *columns: Column[Any]) -> Table:
    """What one toolkit makes of the enrolled ink. It is rebuilt when the toolkit's version changes."""
    parts = _key("toolkit", kind=Text), _needed("version", Text), _needed("content", LargeBinary)
    return Table(name, registry, *columns, *parts)


analyses = _derived("analyses", _key("sample_id", "samples.id"), _needed("characters", Integer))
profiles = _derived(
    "profiles", _key("writer_id", "writers.id"), _needed("changed", Key), _needed("characters", Integer)
)
fits = _derived("fits", _needed("stamp", Key), _needed("basis", LargeBinary))
calibrations = _derived("calibrations")
adaptations = Table(
    "adaptations",
    registry,
    _key(),
    _needed("installed", Text),  # the identity of the toolkit that was adapted
    _needed("toolkit", Text),  # the name under which its derived rows are stored
    _needed("files", LargeBinary),
    _needed("in_use", Boolean),
    _needed("made_at", Double),
)
# Neither the sample nor the writer is a foreign key: these rows must still be there just after those are deleted.
adapted_samples = Table(
    "adapted_samples", registry, _key("adaptation_id", "adaptations.id"), _key("sample_id"), _needed("writer_id", Key)
)

memberships = Table("memberships", registry, _key("writer_id", "writers.id"), _key("group_name", kind=Text))
pens = Table("pens", registry, _key("pen", kind=Text), Column("group_name", Text), Column("recognizer", Text))
sittings = Table(
    "sittings",
    registry,
    _key(),
    _needed("name", Text, unique=True),
    _needed("rehearsal", Boolean),
    _needed("keep_days", Double),
    _needed("held", Boolean),
    Column("opened_at", Double),
    Column("closed_at", Double),
    Column("pinned", LargeBinary),
    Column("adaptation_id", Key),  # of the pinned models
)
# One person's ink, followed across pens: a seat in a sitting or, with no sitting, a live enrollment.
watches = Table(
    "watches",
    registry,
    _key(),
    _owner("sitting_id", "sittings.id", nullable=True),
    _owner("writer_id", "writers.id"),
    Column("profile", LargeBinary),
)
placements = Table(
    "placements",
    registry,
    _key(),
    _owner("watch_id", "watches.id"),
    _needed("since", Double),
    _needed("pen", Text),
    _needed("seat", Text),
    _needed("exempt", Boolean),
    Column("actor", Text),  # null before schema 0003
)
halls = Table(
    "halls",
    registry,
    _key(),
    _needed("name", Text, unique=True),
    Column("group_name", Text),
    _needed("started_at", Double),
)
hall_seats = Table(
    "hall_seats",
    registry,
    _key(),
    _owner("hall_id", "halls.id"),
    _owner("writer_id", "writers.id"),
    _owner("watch_id", "watches.id", nullable=True),  # null once the ink is enrolled
    _needed("pen", Text),
    _needed("seat", Text),
    _needed("enrolled", LargeBinary),
    _needed("doubts", LargeBinary),
)
# A sitting's record is only ever added to: its placements, reviews, spot checks and history.
reviews = Table(
    "reviews",
    registry,
    _key(),
    _owner("watch_id", "watches.id"),
    _needed("count", Integer),
    _needed("confirmed", Boolean),
    _needed("note", Text),
    _needed("actor", Text),
    _needed("at", Double),
)
spot_checks = Table(
    "spot_checks",
    registry,
    _key(),
    _owner("watch_id", "watches.id"),
    Column("count", Integer),  # of the alert, or null for an unverified stretch
    _needed("first", Integer),  # the doubted ink, as positions in the watch's evidence
    _needed("stop", Integer),
    _needed("started_by", Text),
    _needed("started_at", Double),
    Column("sample_first", Integer),  # the position from which a live sample is written
    Column("sample", LargeBinary),  # this and what follows are null until the check is finished
    Column("outcome", Text),
    Column("score", Double),
    Column("note", Text),
    Column("finished_by", Text),
    Column("finished_at", Double),
)
history = Table(
    "history",
    registry,
    _key(),
    _owner("sitting_id", "sittings.id"),
    _owner("watch_id", "watches.id", nullable=True),
    _needed("at", Double),
    _needed("actor", Text),
    _needed("action", Text),
    _needed("detail", Text),
)

# The journal is written by the daemon, in a file of its own so that enrolling cannot hold up an ack.
journal = MetaData()

sessions = Table(
    "sessions",
    journal,
    _key(),
    _needed("pen", Text),
    _needed("name", Text),
    _needed("active_at", Double),
    _needed("resting", Boolean, index=True),
    _needed("holds_ink", Boolean),
    _needed("arrivals", LargeBinary),
    UniqueConstraint("pen", "name"),
)
strokes = Table(
    "strokes",
    journal,
    _key("session_id"),
    _key("number", kind=Integer),
    _needed("received_at", Double),
    Column("written_at", Double),
    Column("watch_id", Key),
    _needed("counts", Boolean),  # false for ink that is kept but not analysed
    Column("ink", LargeBinary),  # empty if refused; null if exempt, erased, or moved to the evidence
)
_WATCHED = strokes.c.watch_id.is_not(None)
Index("ix_strokes_watch_id", strokes.c.watch_id, sqlite_where=_WATCHED, postgresql_where=_WATCHED)
evidence = Table(
    "evidence",
    journal,
    _key("watch_id"),
    _key("position", kind=Integer),
    _needed("pen", Text),
    _needed("session", Text),
    _needed("number", Integer),
    _needed("received_at", Double),
    Column("written_at", Double),
    _needed("counts", Boolean),
    Column("ink", LargeBinary),
    _needed("kind", Text, server_default="stroke"),  # an `EvidenceKind`; flagged and refused strokes do not count
    Column("ruling", LargeBinary),
)
# Totals over a watch's evidence, as of the position before `cursor`.
activities = Table("activities", journal, _key("watch_id"), _needed("cursor", Integer), _needed("content", LargeBinary))
# The engine's state for a session or a watch, as of the stroke before `cursor`.
snapshots = Table(
    "snapshots",
    journal,
    _key("stream_id"),
    _needed("cursor", Integer),
    _needed("summary", LargeBinary),
    _needed("version", Text),
    Column("content", LargeBinary),
    Column("checksum", BigInteger),  # of the content
)
authors = Table("authors", journal, _key("session_id"), _key("writer_id"))  # whose ink a session is known to hold
findings = Table(
    "findings",
    journal,
    _key("watch_id"),
    _key("count", kind=Integer),
    _needed("kind", Text),
    Column("likely_id", Key),
    Column("swapped_with", Key),
    _needed("first", Integer),
    _needed("stop", Integer),
    _needed("at", Double),
    Column("strength", Double),
    Column("manner", Text),
    _needed("notes", Text, server_default=""),  # with commas between them
    _needed("reading", Integer, server_default="0"),
    Column("repeats", Integer),  # the count of an earlier reading's finding about the same ink
)
outbox = Table(
    "outbox", journal, _key(), _needed("topic", Text), Column("stream_id", Key), _needed("body", LargeBinary)
)
# Recent verdicts and alerts, for those who follow them without MQTT.
feed = Table(
    "feed",
    journal,
    _key(),
    Column("position", Key, index=True),
    _needed("at", Double, index=True),
    _needed("pen", Text, index=True),
    Column("writer_id", Key, index=True),  # who is named, or claimed
    Column("body", LargeBinary),  # null once erased
)
# A watch's ink from a pen in another partition, until the watch's worker makes it evidence.
relays = Table(
    "relays",
    journal,
    _key(),
    _needed("watch_id", Key),
    _needed("pen", Text),
    _needed("session", Text),
    _needed("number", Integer),
    _needed("received_at", Double),
    Column("written_at", Double),
    _needed("counts", Boolean),
    _needed("ink", LargeBinary),
)
# One row: the time by which things are deleted, which follows a jump of the system's clock only slowly.
retention = Table(
    "retention", journal, _key(), _needed("believed", Double), _needed("claimed", Double), _needed("waited", Double)
)
# What each worker's pens are doing, for the other workers' consoles.
surveys = Table("surveys", journal, _key("worker", kind=Text), _needed("at", Double), _needed("content", LargeBinary))
