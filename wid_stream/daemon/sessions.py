"""A pen's session as the intake holds it: what has arrived, and what is in the journal."""

import zlib
from typing import Any, NamedTuple

from wid_stream import blobs
from wid_stream.daemon.order import Arrivals, Order
from wid_stream.daemon.seating import Attribution, Entry, Seating
from wid_stream.daemon.streams import Step, Stream
from wid_stream.db import schema
from wid_stream.db.journal import Journal
from wid_stream.wire import ValidStroke, decode_stroke

LIVE_PAUSE, LIVE_STROKES = 0.2, 10  # seconds and strokes: an upload comes faster, or in larger messages


class Arrived(NamedTuple):
    step: Step
    ink: bytes | None
    charge: Attribution


class OpenSession:
    """`clock` times are the service's own, which stands still while the daemon or the broker is down."""

    def __init__(self, journal: Journal, seating: Seating, key: int, pen: str, name: str, clock: float) -> None:
        self.journal, self.seating, self.pen, self.name = journal, seating, pen, name
        self.stream = Stream(key, seating.partition_of(pen), pen, name)
        self.order: Order[Arrived] = Order(Arrivals())
        self.heard = self.unblocked = clock
        self.active_at = self.earliest = 0.0
        self.resting = False  # a rest has been asked for, and no ink has come since
        self.at_rest = False  # and the analyst has got there
        self.holds_ink = True

    @property
    def arrivals(self) -> Arrivals:
        return self.order.arrivals

    def resume(self, row: Any, version: str) -> None:
        """Take up the snapshot, and hand on again whatever came after it."""
        stream = self.stream
        stream.resume(self.journal.snapshot(row.id))
        arrivals = self.order.arrivals = blobs.load(row.arrivals, Arrivals)
        arrivals.released = max(arrivals.released, stream.cursor)
        self.resting = self.at_rest = row.resting
        self.active_at, self.holds_ink, stream.set_aside = row.active_at, row.holds_ink, arrivals.set_aside
        if row.resting:
            return
        if stream.version != version or not stream.content:
            stream.cursor, stream.content = stream.summary.first, None  # the turn is read again, by today's models
        for stored in self.journal.strokes(row.id, stream.cursor):
            drawn = decode_stroke(stored.ink).drawn if stored.ink else None
            step = Step(stored.number, drawn, stored.written_at, stored.received_at)
            if stored.number >= arrivals.released:
                arrived = Arrived(step, stored.ink, Attribution(stored.watch_id, stored.counts))
                self.order.hold(stored.number, arrived, len(stored.ink or b""))
            elif stored.counts:
                self.seating.work.append((stream, step))
        self.release()

    def note_arrival(self, strokes: int, now: float) -> None:
        """A person's pace shows that the ink is live, and so that none of it is older than the last message."""
        if strokes <= LIVE_STROKES and now - self.active_at >= LIVE_PAUSE:
            self.earliest = self.active_at
        self.active_at = now

    def store(self, step: Step, sound: ValidStroke | None, charge: Attribution) -> None:
        ink = sound.packed if sound and not charge.exempt else None
        if step.number == 0 and ink:
            self.arrivals.first_checksum = zlib.crc32(ink)
        arrived = Arrived(step._replace(drawn=sound.drawn) if sound and ink else step, ink, charge)
        if self.arrivals.missing and self.arrivals.fill(step.number):
            # The analysis has moved on, so this stroke is only kept.
            self._hand_on(arrived._replace(charge=charge._replace(clear=False)), late=True)
        else:
            self._write(arrived)
            self.order.hold(step.number, arrived, len(ink or b""))
            self.resting = False
            if not self.at_rest and self.holds_ink and step.number:
                return
            self.at_rest = False
        self.holds_ink = True
        self.save()

    def release(self) -> bool:
        released = self.order.release()
        for arrived in released:
            self._hand_on(arrived)
        if self.arrivals.ended:
            self.rest()
        return bool(released)

    def rest(self) -> None:
        if not self.resting:
            self.resting = True
            self.seating.work.append((self.stream, Step(self.arrivals.released, rest=True)))
            self.save()

    def rested(self, cursor: int) -> None:
        if self.resting and cursor == self.arrivals.released:
            self.at_rest = True
            self.save()

    def save(self) -> None:
        key, changes = self.stream.key, self.journal.changes
        if self.at_rest and self.arrivals.ended and not (self.arrivals.missing or self.arrivals.set_aside):
            self.holds_ink = False
            changes.finished.add(key)
        row = {"id": key, "pen": self.pen, "name": self.name, "active_at": self.active_at, "resting": self.at_rest}
        changes.put(schema.sessions, key, **row, holds_ink=self.holds_ink, arrivals=blobs.dump(self.arrivals))

    def _hand_on(self, arrived: Arrived, late: bool = False) -> None:
        step, ink, charge = arrived
        if charge.watch and ink:
            self.seating.add(Entry(charge.watch, self.pen, self.name, step, ink, charge.clear))
            arrived = Arrived(step := step._replace(drawn=None), None, charge)
        if charge.watch or late:
            self._write(arrived)
        if not late:
            self.seating.work.append((self.stream, step))

    def _write(self, arrived: Arrived) -> None:
        step, ink, charge = arrived
        self.journal.changes.put(
            schema.strokes,
            (self.stream.key, step.number),
            session_id=self.stream.key,
            number=step.number,
            received_at=step.received,
            written_at=step.written,
            watch_id=charge.watch,
            counts=charge.clear,
            ink=ink,
        )
