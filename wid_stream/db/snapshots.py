"""The engine's saved state for each session and watch, and the part of it that commands can read."""

from collections.abc import Collection

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Database
from wid_stream.db.schema import snapshots


class WatchSummary(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a watch stood at its last snapshot."""

    issued: int = 0  # findings so far
    characters: int = 0
    confirmed: bool = False
    mismatched: bool = False


def read_watch_summaries(journal: Database, watches: Collection[int]) -> dict[int, WatchSummary]:
    """One for each watch, also if it has no snapshot yet."""
    stored = sql.select(snapshots.c.stream_id, snapshots.c.summary).where(snapshots.c.stream_id.in_(watches))
    found = {watch: blobs.load(summary, WatchSummary) for watch, summary in journal.rows(stored)}
    return dict.fromkeys(watches, WatchSummary()) | found
