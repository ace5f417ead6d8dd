"""What the daemon writes: gathered in memory, then committed together."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql

from wid_stream.batches import in_batches
from wid_stream.db import feed, schema
from wid_stream.db.database import Database, Transaction, put
from wid_stream.db.erasure import drop_ink
from wid_stream.db.schema import evidence, findings, outbox, sessions, snapshots, strokes

DEFAULT_ROUTE = "default"
MOST_RELAYED = 10_000  # rows at a time


class RouteState(msgspec.Struct, frozen=True):
    """Where a session's ink is going, and how many times that has changed."""

    route: str = DEFAULT_ROUTE
    turn: int = 0
    changes: int = 0


class Summary(msgspec.Struct, frozen=True, omit_defaults=True):
    """The part of a snapshot that outlives a change of model, and that commands can read."""

    issued: int = 0  # verdicts or findings so far
    turn: int = 0
    first: int = 0
    course: RouteState = RouteState()
    characters: int = 0
    confirmed: bool = False
    mismatched: bool = False


class OutboxMessage(NamedTuple):
    """A message waiting in the outbox."""

    id: int
    topic: str
    stream_id: int | None
    body: bytes


@dataclass
class Changes:
    """Rows by their key, so that a later one replaces an earlier."""

    rows: dict[sql.Table, dict[Any, dict[str, Any]]] = field(default_factory=dict)
    mail: list[OutboxMessage] = field(default_factory=list)
    amendments: list[sql.Executable] = field(default_factory=list)  # run after the rows are written
    spent: dict[sql.Table, list[int]] = field(default_factory=lambda: defaultdict(list))  # ids to delete
    finished: set[int] = field(default_factory=set)  # sessions whose ink is no longer needed

    def put(self, table: sql.Table, key: object, **row: Any) -> None:
        self.rows.setdefault(table, {})[key] = row

    def __bool__(self) -> bool:
        return bool(self.rows or self.mail or self.amendments or self.spent or self.finished)


def _between(table: sql.Table) -> sql.Select[*tuple[Any, ...]]:
    stream, place = table.primary_key
    within = stream == sql.bindparam("stream"), place >= sql.bindparam("first"), place < sql.bindparam("stop")
    return sql.select(table).where(*within).order_by(place)


END = 2**31 - 1
_SESSION = sql.select(sessions).where(sessions.c.pen == sql.bindparam("pen"), sessions.c.name == sql.bindparam("name"))
_SNAPSHOT = sql.select(snapshots).where(snapshots.c.stream_id == sql.bindparam("stream"))
_STROKES, _EVIDENCE = _between(strokes), _between(evidence)


class Journal:
    """Reads see the changes that are waiting only where a method says so."""

    def __init__(self, database: Database, partitions: int = 1) -> None:
        self.database, self.partitions, self.changes = database, partitions, Changes()
        self._keys: dict[int, Iterator[int]] = {}

    def take_up(self, partition: int) -> list[OutboxMessage]:
        """Go on from the partition's last writer. Returns the mail that it left."""
        # Rising keys keep recent rows together in the index, and the outbox in order. Each partition has its own.
        keyed = sessions, outbox, schema.relays
        highest = max(time.time_ns(), *(self.database.rows(sql.select(sql.func.max(t.c.id)))[0][0] or 0 for t in keyed))
        self._keys[partition] = count(
            highest - highest % self.partitions + self.partitions + partition, self.partitions
        )
        left = sql.select(outbox).where(outbox.c.id % self.partitions == partition).order_by(outbox.c.id)
        return [OutboxMessage(*row) for row in self.database.rows(left)]

    def new_key(self, partition: int) -> int:
        return next(self._keys[partition])

    def post(self, partition: int, topic: str, body: dict[str, Any], stream: int | None = None) -> None:
        """`stream` marks a body that holds the session's ink or text, which an erasure must reach."""
        self.changes.mail.append(OutboxMessage(self.new_key(partition), topic, stream, msgspec.msgpack.encode(body)))

    def commit(self, writing: Callable[[], Transaction]) -> list[OutboxMessage]:
        """Returns the mail that may now be sent. If this raises, the changes are kept for another try."""
        changes = self.changes
        if changes:
            with writing() as connection:
                for table, rows in changes.rows.items():
                    put(connection, table, list(rows.values()))
                put(connection, outbox, [each._asdict() for each in changes.mail])
                feed.append(connection, [(each.id, each.body) for each in changes.mail if each.stream_id is None])
                for amendment in changes.amendments:
                    connection.execute(amendment)
                for table, keys in changes.spent.items():
                    for batch in in_batches(keys, 5000):
                        connection.execute(table.delete().where(table.c.id.in_(batch)))
                drop_ink(connection, changes.finished)
            self.changes = Changes()
        return changes.mail

    def session(self, pen: str, name: str) -> Any:
        return next(iter(self.database.rows(_SESSION, pen=pen, name=name)), None)

    def open_sessions(self) -> Sequence[Any]:
        return self.database.rows(sql.select(sessions).where(~sessions.c.resting))

    def snapshot(self, stream: int) -> Any:
        return next(iter(self.database.rows(_SNAPSHOT, stream=stream)), None)

    def strokes(self, session: int, first: int, stop: int = END) -> Sequence[Any]:
        return self.database.rows(_STROKES, stream=session, first=first, stop=min(stop, END))

    def stored_ink(self, session: int, first: int, stop: int) -> dict[int, bytes]:
        """By number, the waiting changes included."""
        waiting = self.changes.rows.get(strokes, {})
        found = {row.number: row.ink for row in self.strokes(session, first, stop)}
        found |= {number: row["ink"] for number in range(first, stop) if (row := waiting.get((session, number)))}
        return {number: ink for number, ink in found.items() if ink}

    def evidence(self, watch: int, first: int, stop: int = END) -> Sequence[Any]:
        return self.database.rows(_EVIDENCE, stream=watch, first=first, stop=min(stop, END))

    def relayed(self) -> Sequence[Any]:
        return self.database.rows(sql.select(schema.relays).order_by(schema.relays.c.id).limit(MOST_RELAYED))

    def unpaired_findings(self) -> Sequence[Any]:
        """Each watch's last, if it points to another writer and is no part of a seat swap yet."""
        later = findings.alias()
        ended = sql.exists().where(later.c.watch_id == findings.c.watch_id, later.c["count"] > findings.c["count"])
        unpaired = findings.c.likely_id.is_not(None), findings.c.swapped_with.is_(None), ~ended
        return self.database.rows(sql.select(findings).where(*unpaired))

    def amend_finding(self, watch: int, count: int, **values: object) -> None:
        own = findings.c.watch_id == watch, findings.c["count"] == count
        self.changes.amendments.append(findings.update().where(*own).values(**values))
