"""What the daemon writes: gathered in memory, then committed together."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql

from wid_stream.store import schema
from wid_stream.store.database import Database, put
from wid_stream.store.erasure import drop_ink
from wid_stream.store.schema import evidence, outbox, sessions, snapshots, strokes

DEFAULT_ROUTE = "default"


class Course(msgspec.Struct, frozen=True):
    """Where a session's ink is going, and how many times that has changed."""

    route: str = DEFAULT_ROUTE
    turn: int = 0
    changes: int = 0


class Summary(msgspec.Struct, frozen=True, omit_defaults=True):
    """The part of a snapshot that outlives a change of model, and that commands can read."""

    issued: int = 0  # verdicts or findings so far
    turn: int = 0
    first: int = 0
    course: Course = Course()
    characters: int = 0
    confirmed: bool = False
    mismatched: bool = False


class Mail(NamedTuple):
    """A message waiting in the outbox."""

    id: int
    topic: str
    stream_id: int | None
    body: bytes


@dataclass
class Changes:
    """Rows by their key, so that a later one replaces an earlier."""

    rows: dict[sql.Table, dict[Any, dict[str, Any]]] = field(default_factory=dict)
    mail: list[Mail] = field(default_factory=list)
    delivered: list[int] = field(default_factory=list)
    finished: set[int] = field(default_factory=set)  # sessions whose ink is no longer needed

    def put(self, table: sql.Table, key: object, **row: Any) -> None:
        self.rows.setdefault(table, {})[key] = row

    def __bool__(self) -> bool:
        return bool(self.rows or self.mail or self.delivered or self.finished)


_SESSION = sql.select(sessions).where(sessions.c.pen == sql.bindparam("pen"), sessions.c.name == sql.bindparam("name"))


class Journal:
    """Reads see the changes that are waiting only where a method says so."""

    def __init__(self, database: Database) -> None:
        self.database, self.changes = database, Changes()
        # Rising keys keep recent rows together in the index, and the outbox in order.
        highest = (database.rows(sql.select(sql.func.max(table.c.id)))[0][0] or 0 for table in (sessions, outbox))
        self.keys = count(max(time.time_ns(), *highest) + 1)

    def post(self, topic: str, body: dict[str, Any], stream: int | None = None) -> None:
        """`stream` marks a body that holds the session's ink or text, which an erasure must reach."""
        self.changes.mail.append(Mail(next(self.keys), topic, stream, msgspec.msgpack.encode(body)))

    def commit(self) -> list[Mail]:
        """Returns the mail that may now be sent. If this raises, the changes are kept for another try."""
        changes = self.changes
        if changes:
            with self.database.writing() as connection:
                for table, rows in changes.rows.items():
                    put(connection, table, list(rows.values()))
                put(connection, outbox, [each._asdict() for each in changes.mail])
                for start in range(0, len(changes.delivered), 5000):
                    connection.execute(outbox.delete().where(outbox.c.id.in_(changes.delivered[start : start + 5000])))
                drop_ink(connection, changes.finished)
            self.changes = Changes()
        return changes.mail

    def unsent(self) -> list[Mail]:
        return [Mail(*row) for row in self.database.rows(sql.select(outbox).order_by(outbox.c.id))]

    def session(self, pen: str, name: str) -> Any:
        with self.database.engine.connect() as connection:
            return connection.execute(_SESSION, {"pen": pen, "name": name}).first()

    def open_sessions(self) -> Sequence[Any]:
        return self.database.rows(sql.select(sessions).where(~sessions.c.resting))

    def snapshot(self, stream: int) -> Any:
        return next(iter(self.database.rows(sql.select(snapshots).where(snapshots.c.stream_id == stream))), None)

    def strokes(self, session: int, first: int, stop: int = 2**31) -> Sequence[Any]:
        within = strokes.c.session_id == session, strokes.c.number >= first, strokes.c.number < stop
        return self.database.rows(sql.select(strokes).where(*within).order_by(strokes.c.number))

    def stored_ink(self, session: int, first: int, stop: int) -> dict[int, bytes]:
        """By number, the waiting changes included."""
        waiting = self.changes.rows.get(strokes, {})
        found = {row.number: row.ink for row in self.strokes(session, first, stop)}
        found |= {number: row["ink"] for number in range(first, stop) if (row := waiting.get((session, number)))}
        return {number: ink for number, ink in found.items() if ink}

    def evidence(self, watch: int, first: int, stop: int = 2**31) -> Sequence[Any]:
        within = evidence.c.watch_id == watch, evidence.c.position >= first, evidence.c.position < stop
        return self.database.rows(sql.select(evidence).where(*within).order_by(evidence.c.position))

    def last_finding(self, watch: int) -> dict[str, Any] | None:
        """The waiting changes included."""
        findings = schema.findings
        latest = sql.select(findings).where(findings.c.watch_id == watch).order_by(findings.c["count"].desc()).limit(1)
        rows = [row._asdict() for row in self.database.rows(latest)]
        rows += [row for row in self.changes.rows.get(findings, {}).values() if row["watch_id"] == watch]
        return rows[-1] if rows else None
