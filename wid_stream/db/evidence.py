"""A watch's evidence: all that its writer's pens sent, in the order in which it is judged."""

from collections.abc import Collection
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.db.database import Database
from wid_stream.db.schema import evidence, snapshots
from wid_stream.engine.steps import Ruling, Step
from wid_stream.ink.stroke import Drawn
from wid_stream.wire import decode_stroke

END = 2**31 - 1  # beyond every position


class EvidenceKind(StrEnum):
    """What a row of evidence is."""

    STROKE = "stroke"  # ink that is judged
    FLAGGED = "flagged"  # ink that is only kept: whose it was is unclear, or it came after its gap was skipped
    REFUSED = "refused"  # no ink: a stroke that was not sound
    REST = "rest"  # no ink: what follows may come from another pen, with its own unit and origin
    RULING = "ruling"  # no ink: a review or a spot check, at the place where the watch was told of it

    @classmethod
    def of_stroke(cls, ink: bytes | None, counts: bool) -> EvidenceKind:
        """The kind of a stroke that is to become evidence."""
        if not ink:
            return cls.REFUSED
        return cls.STROKE if counts else cls.FLAGGED


class Evidence(NamedTuple):
    """One row of a watch's evidence. `number` is the stroke's within its session."""

    watch: int
    position: int
    kind: EvidenceKind
    pen: str
    session: str
    number: int
    received_at: float
    written_at: float | None
    ink: bytes | None
    ruling: bytes | None = None

    def drawn(self) -> Drawn:
        """The stroke as the engine takes it."""
        assert self.ink, "only a stroke has ink"
        return decode_stroke(self.ink).drawn

    def step(self) -> Step:
        """The row as the engine takes it."""
        drawn = self.drawn() if self.kind is EvidenceKind.STROKE else None
        ruling = blobs.load(self.ruling, Ruling) if self.ruling else None
        return Step(self.position, drawn, self.written_at, self.received_at, self.kind is EvidenceKind.REST, ruling)

    def row(self) -> dict[str, Any]:
        """As the table holds it."""
        columns = self._asdict()
        columns["watch_id"] = columns.pop("watch")
        return columns | {"counts": self.kind not in (EvidenceKind.FLAGGED, EvidenceKind.REFUSED)}


_BETWEEN = (
    sql.select(evidence.c.watch_id, *(evidence.c[name] for name in Evidence._fields[1:]))
    .where(evidence.c.watch_id == sql.bindparam("watch"))
    .where(evidence.c.position >= sql.bindparam("first"), evidence.c.position < sql.bindparam("stop"))
    .order_by(evidence.c.position)
)


def read_evidence(journal: Database, watch: int, first: int = 0, stop: int = END) -> list[Evidence]:
    """The watch's rows from position `first` up to `stop`, in order."""
    rows = journal.rows(_BETWEEN, watch=watch, first=first, stop=min(stop, END))
    return [Evidence(watch, position, EvidenceKind(kind), *rest) for _, position, kind, *rest in rows]


def last_evidence(journal: Database, watch: int) -> Evidence | None:
    """The watch's latest row, if it has any."""
    ((position,),) = journal.rows(sql.select(sql.func.max(evidence.c.position)).where(evidence.c.watch_id == watch))
    return None if position is None else next(iter(read_evidence(journal, watch, position, position + 1)), None)


def open_source(journal: Database, watch: int) -> tuple[int, tuple[str, str] | None]:
    """Where the watch's evidence ends; and the pen and session of its last stroke, unless a rest has followed."""
    last = last_evidence(journal, watch)
    latest = journal.rows(_latest_stroke_or_rest(watch, evidence.c.kind, evidence.c.pen, evidence.c.session))
    source = next(((pen, session) for kind, pen, session in latest if kind == EvidenceKind.STROKE), None)
    return last.position + 1 if last else 0, source


def rulings_of(journal: Database, watch: int) -> set[int]:
    """The ids of the rulings in the watch's evidence."""
    stored = sql.select(evidence.c.ruling).where(evidence.c.watch_id == watch, evidence.c.kind == EvidenceKind.RULING)
    found = set()
    for (ruling,) in journal.rows(stored):
        with suppress(*blobs.DAMAGE):  # it is then entered again
            found.add(blobs.load(ruling, Ruling).id)
    return found


def unfinished_watches(journal: Database, watches: Collection[int]) -> set[int]:
    """Those with evidence that has not been read, or whose last stroke has had no rest after it."""
    own = evidence.c.watch_id == snapshots.c.stream_id
    unread = sql.exists().where(own, evidence.c.position >= snapshots.c.cursor)
    unrested = _latest_stroke_or_rest(snapshots.c.stream_id, evidence.c.kind).scalar_subquery() == EvidenceKind.STROKE
    query = sql.select(snapshots.c.stream_id, unread | unrested).where(snapshots.c.stream_id.in_(watches))
    saved = dict(journal.rows(query))
    return {watch for watch in watches if (saved[watch] if watch in saved else last_evidence(journal, watch))}


def _latest_stroke_or_rest(watch: object, *columns: sql.Column[Any]) -> sql.Select[*tuple[Any, ...]]:
    wanted = evidence.c.watch_id == watch, evidence.c.kind.in_([EvidenceKind.STROKE, EvidenceKind.REST])
    return sql.select(*columns).where(*wanted).order_by(evidence.c.position.desc()).limit(1)
