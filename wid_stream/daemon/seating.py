"""Charges ink to whoever had the pen when it was written, and keeps it as that watch's evidence."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from wid_stream.daemon.streams import Step, Stream, Work
from wid_stream.db.directory import Directory, PenAssignment
from wid_stream.db.journal import Journal
from wid_stream.db.schema import evidence, relays
from wid_stream.engine.reports import is_late
from wid_stream.wire import decode_stroke, partition_of

CLOCK_DOUBT = 5.0  # seconds by which a pen's clock may be off
RECENTLY = 86_400.0


class Attribution(NamedTuple):
    watch: int | None = None
    clear: bool = True
    exempt: bool = False


def charge(
    pen_assignments: Sequence[PenAssignment], written: float | None, earliest: float, received: float
) -> Attribution:
    """Without a time of writing, all that is known is that it lies between `earliest` and `received`."""
    if written is None or written > received + CLOCK_DOUBT:
        first, moment, last = earliest, received, received
    else:
        doubt = CLOCK_DOUBT * is_late(written, received)
        first, moment, last = written - doubt, min(written, received), min(written + doubt, received)
    possible = [each for each in pen_assignments if each.since <= last and min(first, moment) < each.until]
    present = [each for each in possible if each.since <= moment < each.until]
    if not possible:
        return Attribution()
    clear = bool(present) and len({each.watch for each in possible}) == 1
    likeliest = (present or [max(possible, key=lambda each: each.until)])[0]
    return Attribution(likeliest.watch, clear, any(each.exempt for each in possible))


class Entry(NamedTuple):
    """A stroke on its way into a watch's evidence. One that counts but has no ink is a rest."""

    watch: int
    pen: str
    session: str
    step: Step
    ink: bytes | None
    counts: bool

    def row(self) -> dict[str, Any]:
        times = {"received_at": self.step.received, "written_at": self.step.written}
        source = {"pen": self.pen, "session": self.session, "number": self.step.number}
        return {"watch_id": self.watch, **source, **times, "counts": self.counts, "ink": self.ink}


@dataclass(slots=True)
class _Desk:
    stream: Stream
    position: int
    source: tuple[str, str] | None  # the pen and session of the last ink, unless the watch has rested since


class Seating:
    """Rests are kept with the evidence, so that a replay cuts the ink as it was cut live.

    A watch stays in its first pen's partition. Ink from a spare pen in another is relayed through the journal.
    """

    def __init__(self, journal: Journal, work: Work) -> None:
        self.journal, self.work, self.directory = journal, work, Directory()
        self.desks: dict[int, _Desk] = {}

    def partition_of(self, pen: str) -> int:
        return partition_of(pen, self.journal.partitions)

    def take_up(self, partition: int, now: float) -> None:
        for watch, watched in self.directory.watches.items():
            if (watched.closed_at or now) > now - RECENTLY and self._home(watch) == partition:
                self._desk(watch)

    def let_go(self, partition: int) -> None:
        for watch in [watch for watch, desk in self.desks.items() if desk.stream.partition == partition]:
            self.desks.pop(watch).stream.given_up = True

    def add(self, entry: Entry) -> None:
        if (home := self._home(entry.watch)) == (partition := self.partition_of(entry.pen)):
            self._enter(entry)
        elif home is not None:
            key = self.journal.new_key(partition)
            self.journal.changes.put(relays, key, id=key, **entry.row())

    def follow(self, partitions: Set[int], now: float) -> None:
        """Take in relayed ink, judge the last few words once a sitting has closed, and forget watches that are gone."""
        watches = self.directory.watches
        for row in self.journal.relayed() if watches and self.journal.partitions > 1 else ():
            if self._home(row.watch_id) in partitions:
                step = Step(row.number, decode_stroke(row.ink).drawn, row.written_at, row.received_at)
                self._enter(Entry(row.watch_id, row.pen, row.session, step, row.ink, row.counts))
                self.journal.changes.spent[relays].append(row.id)
        for watch, desk in list(self.desks.items()):
            if watch not in watches:
                del self.desks[watch]
            elif watches[watch].closed_at and desk.source:
                self._rest(desk, now)

    def _home(self, watch: int) -> int | None:
        return self.partition_of(watched.home) if (watched := self.directory.watches.get(watch)) else None

    def _enter(self, entry: Entry) -> None:
        desk = self._desk(entry.watch)
        if entry.counts:
            if desk.source not in (None, (entry.pen, entry.session)):
                self._rest(desk, entry.step.received)
            desk.source = entry.pen, entry.session
        self._append(desk, entry)

    def _rest(self, desk: _Desk, now: float) -> None:
        assert desk.source
        self._append(desk, Entry(desk.stream.key, *desk.source, Step(-1, received=now, rest=True), None, True))
        desk.source = None

    def _append(self, desk: _Desk, entry: Entry) -> None:
        kind = "rest" if entry.step.rest else "stroke" if entry.counts else "flagged"
        key = entry.watch, desk.position
        self.journal.changes.put(evidence, key, position=desk.position, kind=kind, **entry.row())
        drawn = entry.step.drawn if entry.counts else None
        self.work.append((desk.stream, entry.step._replace(number=desk.position, drawn=drawn)))
        desk.position += 1

    def _desk(self, watch: int) -> _Desk:
        if watch not in self.desks:
            stream = Stream(watch, self._home(watch) or 0, None)
            stream.resume(self.journal.snapshot(watch))
            rows = self.journal.evidence(watch, stream.cursor - 1)
            desk = self.desks[watch] = _Desk(stream, 0, None)
            for row in rows:
                desk.position = row.position + 1
                if row.counts:
                    desk.source = (row.pen, row.session) if row.ink else None
                rest = row.counts and not row.ink
                # A rest leaves the cursor on its own row, and to repeat it changes nothing.
                if row.position >= stream.cursor:
                    drawn = decode_stroke(row.ink).drawn if row.counts and row.ink else None
                    self.work.append((stream, Step(row.position, drawn, row.written_at, row.received_at, rest)))
        return self.desks[watch]
