"""What the daemon writes: gathered in memory, then committed together."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql

from wid_stream.batches import in_batches
from wid_stream.db import feed, schema
from wid_stream.db.database import Database, Transaction, put
from wid_stream.db.erasure import drop_ink
from wid_stream.db.evidence import Evidence, EvidenceKind
from wid_stream.db.findings import StoredFinding, findings_of
from wid_stream.db.schema import findings, outbox, relays, sessions, strokes
from wid_stream.db.sessions import StoredSession, StoredStroke, read_strokes
from wid_stream.db.snapshots import Snapshot

MOST_RELAYED = 1000  # rows at a time


class OutboxMessage(NamedTuple):
    """A message waiting in the outbox. `stream_id` marks one that holds a session's ink or text."""

    id: int
    topic: str
    stream_id: int | None
    body: bytes


@dataclass
class _Changes:
    rows: dict[sql.Table, dict[Any, dict[str, Any]]] = field(default_factory=lambda: defaultdict(dict))  # by key
    messages: list[OutboxMessage] = field(default_factory=list)
    amendments: list[sql.Executable] = field(default_factory=list)  # run after the rows are written
    spent: dict[sql.Table, list[int]] = field(default_factory=lambda: defaultdict(list))  # ids to delete
    finished: set[int] = field(default_factory=set)  # sessions whose ink is no longer needed


class Journal:
    """A worker's changes to the journal, which wait in memory until `commit`. A later row replaces an earlier one."""

    def __init__(self, database: Database, partitions: int = 1) -> None:
        self.database, self.partitions = database, partitions
        self._changes = _Changes()
        self._keys: dict[int, Iterator[int]] = {}

    @property
    def has_changes(self) -> bool:
        """Whether anything waits to be committed."""
        return any(vars(self._changes).values())

    def commit(self, writing: Callable[[], Transaction]) -> list[OutboxMessage]:
        """Write the changes, and return the messages that may now be sent. If this raises, the changes are kept."""
        changes = self._changes
        if self.has_changes:
            with writing() as connection:
                for table, rows in changes.rows.items():
                    put(connection, table, list(rows.values()))
                put(connection, outbox, [each._asdict() for each in changes.messages])
                feed.append(connection, [(each.id, each.body) for each in changes.messages if each.stream_id is None])
                for amendment in changes.amendments:
                    connection.execute(amendment)
                for table, keys in changes.spent.items():
                    for batch in in_batches(keys, 5000):
                        connection.execute(table.delete().where(table.c.id.in_(batch)))
                drop_ink(connection, changes.finished)
            self._changes = _Changes()
        return changes.messages

    def take_up(self, partition: int) -> None:
        """Go on with the keys from where the partition's last worker left off."""
        # Rising keys keep recent rows together in the index, and the outbox in order. Each partition has its own.
        highest = time.time_ns()
        for table in (sessions, outbox, relays):
            ((last,),) = self.database.rows(sql.select(sql.func.max(table.c.id)))
            highest = max(highest, last or 0)
        first = (highest // self.partitions + 1) * self.partitions + partition
        self._keys[partition] = count(first, self.partitions)

    def new_key(self, partition: int) -> int:
        """A key for a new session or message."""
        return next(self._keys[partition])

    def save_session(self, session: StoredSession) -> None:
        """Add a session's row, or replace it."""
        self._changes.rows[sessions][session.id] = session._asdict()

    def save_stroke(self, session: int, stroke: StoredStroke) -> None:
        """Add a stroke's row, or replace it."""
        self._changes.rows[strokes][session, stroke.number] = dict(stroke._asdict(), session_id=session)

    def stored_ink(self, session: int, first: int, stop: int) -> dict[int, bytes]:
        """A session's ink by number, with that which waits to be committed."""
        waiting = self._changes.rows.get(strokes, {})
        found = {row.number: row.ink for row in read_strokes(self.database, session, first, stop)}
        found |= {number: row["ink"] for number in range(first, stop) if (row := waiting.get((session, number)))}
        return {number: ink for number, ink in found.items() if ink}

    def drop_ink(self, session: int) -> None:
        """Keep only the session's id and counts."""
        self._changes.finished.add(session)

    def add_author(self, session: int, writer: int) -> None:
        """Note that a session holds this writer's ink, so that their erasure can find it."""
        self._changes.rows[schema.authors][session, writer] = {"session_id": session, "writer_id": writer}

    def save_snapshot(self, stream: int, snapshot: Snapshot[Any]) -> None:
        """Replace a session's or a watch's snapshot."""
        self._changes.rows[schema.snapshots][stream] = snapshot.row(stream)

    def add_evidence(self, row: Evidence) -> None:
        """Add a row to a watch's evidence."""
        self._changes.rows[schema.evidence][row.watch, row.position] = row.row()

    def add_relay(self, partition: int, stroke: Evidence) -> None:
        """Leave a stroke for the worker that has its watch, which will give it its position."""
        row = stroke.row() | {"id": self.new_key(partition), "ink": stroke.ink or b""}
        self._changes.rows[relays][row["id"]] = {column.name: row[column.name] for column in relays.c}

    def take_relayed(self, wanted: Callable[[int], bool]) -> list[Evidence]:
        """The strokes that were left for the wanted watches, oldest first. The next commit deletes them there."""
        waiting = self.database.rows(sql.select(relays.c.watch_id).distinct())
        if not (watches := [watch for (watch,) in waiting if wanted(watch)]):
            return []
        query = sql.select(relays).where(relays.c.watch_id.in_(watches)).order_by(relays.c.id).limit(MOST_RELAYED)
        taken = []
        for key, watch, pen, session, number, received_at, written_at, counts, ink in self.database.rows(query):
            kind = EvidenceKind.of_stroke(ink, counts)
            taken.append(Evidence(watch, 0, kind, pen, session, number, received_at, written_at, ink or None))
            self._changes.spent[relays].append(key)
        return taken

    def add_finding(self, finding: StoredFinding) -> None:
        """Add to a watch's findings."""
        row = finding._asdict() | {"notes": ",".join(finding.notes)}
        row["watch_id"], row["count"], row["likely_id"] = row.pop("watch"), row.pop("number"), row.pop("likely")
        self._changes.rows[findings][finding.watch, finding.number] = row

    def unpaired_alerts(self) -> list[StoredFinding]:
        """Each watch's last finding, if it points to another writer and is no part of a seat swap yet."""
        later = findings.alias()
        is_last = ~sql.exists().where(later.c.watch_id == findings.c.watch_id, later.c["count"] > findings.c["count"])
        unpaired = findings.c.likely_id.is_not(None), findings.c.swapped_with.is_(None), findings.c.repeats.is_(None)
        watches = [watch for (watch,) in self.database.rows(sql.select(findings.c.watch_id).where(is_last, *unpaired))]
        return list({each.watch: each for each in findings_of(self.database, watches)}.values())

    def set_likely_writer(self, finding: StoredFinding, writer: int) -> None:
        """Record whose hand an episode has turned out to be."""
        self._amend(finding, likely_id=writer)

    def pair_findings(self, one: StoredFinding, other: StoredFinding) -> None:
        """Record that two alerts are one swap of seats."""
        self._amend(one, swapped_with=other.watch)
        self._amend(other, swapped_with=one.watch)

    def post(self, partition: int, topic: str, body: dict[str, Any], stream: int | None = None) -> None:
        """Add a message to the outbox. Give `stream` if it holds that session's ink or text."""
        message = OutboxMessage(self.new_key(partition), topic, stream, msgspec.msgpack.encode(body))
        self._changes.messages.append(message)

    def unsent(self, partition: int) -> list[OutboxMessage]:
        """What the partition's last worker left in the outbox."""
        left = sql.select(outbox).where(outbox.c.id % self.partitions == partition).order_by(outbox.c.id)
        return [OutboxMessage._make(row) for row in self.database.rows(left)]

    def remove_sent(self, keys: Iterable[int]) -> None:
        """Delete messages from the outbox."""
        for key in keys:
            self._changes.spent[outbox].append(key)

    def save_survey(self, worker: str, now: float, content: bytes) -> None:
        """Replace what this worker tells the others about itself."""
        self._changes.rows[schema.surveys][worker] = {"worker": worker, "at": now, "content": content}

    def _amend(self, finding: StoredFinding, **values: object) -> None:
        own = findings.c.watch_id == finding.watch, findings.c["count"] == finding.number
        self._changes.amendments.append(findings.update().where(*own).values(**values))
