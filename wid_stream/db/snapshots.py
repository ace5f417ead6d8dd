"""The engine's saved state for each session and watch, and the part of it that commands can read."""

import logging
import zlib
from collections.abc import Collection
from typing import Any, Literal

import msgspec
import sqlalchemy as sql
from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.db.database import Database
from wid_stream.db.schema import snapshots
from wid_stream.engine.coverage import Stretch
from wid_stream.engine.manners import Manner
from wid_stream.engine.watch_states import WatchState

log = logging.getLogger(__name__)

DEFAULT_ROUTE = "default"
DAMAGED = "its saved state is damaged, so a daemon must read its ink again"


class RouteState(msgspec.Struct, frozen=True):
    """Where a session's ink is going, and how many times that has changed."""

    route: str = DEFAULT_ROUTE
    turn: int = 0
    changes: int = 0


class SessionSummary(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a session stood at its last snapshot: enough to read its open turn again with any models."""

    issued: int = 0  # verdicts so far
    turn: int = 0
    first: int = 0  # the turn's first stroke
    route: RouteState = msgspec.field(default=RouteState(), name="course")


class Unread(msgspec.Struct, frozen=True):
    """Evidence from position `first` up to `stop`, of which some or all could not be read."""

    first: int
    stop: int
    cause: Literal["plugin_failed", "plugin_hung", "damaged"]


class WatchSummary(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a watch stood at its last snapshot. It can be read whatever models are installed.

    A reading is one pass over the evidence. A change of models, or a damaged snapshot, begins another.
    """

    issued: int = 0  # findings so far, in all readings
    characters: int = 0
    manners: dict[Manner, int] = {}  # the characters in each
    confirmed: bool = False
    mismatched: bool = False
    stretches: list[Stretch] = []
    unread: list[Unread] = []
    problem: str = ""  # why no ink is being read at all
    reading: int = 0  # how many readings came before this one
    found_before: int = 0  # findings of those readings
    read_before: int = 0  # the position up to which they got
    cursor: int = 0  # the next position to be read

    @property
    def state(self) -> WatchState:
        """The watch's state."""
        if self.mismatched:
            return WatchState.MISMATCHED
        return WatchState.CONFIRMED if self.confirmed else WatchState.WATCHED


class Snapshot[Summary: (SessionSummary, WatchSummary)](msgspec.Struct, frozen=True):
    """A stream's state after the steps before `cursor`. Only the models of `version` can go on from `content`."""

    summary: Summary
    cursor: int = 0
    version: str = ""
    content: bytes | None = None

    def row(self, stream: int) -> dict[str, Any]:
        """As the table holds it."""
        checksum = zlib.crc32(self.content) if self.content else None
        saved = {"summary": blobs.dump(self.summary), "content": self.content, "checksum": checksum}
        return {"stream_id": stream, "cursor": self.cursor, "version": self.version, **saved}


_SNAPSHOT = sql.select(snapshots).where(snapshots.c.stream_id == sql.bindparam("stream"))


def read_snapshot[Summary: (SessionSummary, WatchSummary)](
    journal: Database, stream: int, kind: type[Summary]
) -> Snapshot[Summary]:
    """The stream's last snapshot, without whatever is damaged; or, if it has none, its beginning."""
    if not (rows := journal.rows(_SNAPSHOT, stream=stream)):
        return Snapshot(kind())
    (row,) = rows
    summary = _summary(row.summary, kind)
    if summary is None or (row.content and row.checksum not in (None, zlib.crc32(row.content))):
        log.error("the snapshot of stream %d is damaged, so its ink is read again", stream)
        return Snapshot(summary or kind(), row.cursor, row.version)
    return Snapshot(summary, row.cursor, row.version, row.content)


def read_watch_summaries(journal: Database, watches: Collection[int]) -> dict[int, WatchSummary]:
    """One for each watch, also if it has no snapshot yet."""
    found = dict.fromkeys(watches, WatchSummary())
    query = sql.select(snapshots.c.stream_id, snapshots.c.cursor, snapshots.c.summary)
    for watch, cursor, stored in journal.rows(query.where(snapshots.c.stream_id.in_(watches))):
        summary = _summary(stored, WatchSummary)
        found[watch] = replace(summary, cursor=cursor) if summary else WatchSummary(problem=DAMAGED)
    return found


def _summary[Summary: (SessionSummary, WatchSummary)](stored: bytes, kind: type[Summary]) -> Summary | None:
    try:
        return blobs.load(stored, kind)
    except blobs.DAMAGE:
        return None
