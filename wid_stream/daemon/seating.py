"""Charges ink to whoever had the pen when it was written, and keeps it as that watch's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wid_stream.daemon.streams import Step, Stream, Work
from wid_stream.engine.reports import is_late
from wid_stream.store.directory import Directory, Tenancy
from wid_stream.store.journal import Journal
from wid_stream.store.schema import evidence
from wid_stream.wire import decode_stroke

CLOCK_DOUBT = 5.0  # seconds by which a pen's clock may be off
RECENTLY = 86_400.0


class Charge(NamedTuple):
    watch: int | None = None
    clear: bool = True
    exempt: bool = False


def charge(tenancies: Sequence[Tenancy], written: float | None, earliest: float, received: float) -> Charge:
    """Without a time of writing, all that is known is that it lies between `earliest` and `received`."""
    if written is None or written > received + CLOCK_DOUBT:
        first, moment, last = earliest, received, received
    else:
        doubt = CLOCK_DOUBT * is_late(written, received)
        first, moment, last = written - doubt, min(written, received), min(written + doubt, received)
    possible = [each for each in tenancies if each.since <= last and min(first, moment) < each.until]
    present = [each for each in possible if each.since <= moment < each.until]
    if not possible:
        return Charge()
    clear = bool(present) and len({each.watch for each in possible}) == 1
    likeliest = (present or [max(possible, key=lambda each: each.until)])[0]
    return Charge(likeliest.watch, clear, any(each.exempt for each in possible))


@dataclass(slots=True)
class _Desk:
    stream: Stream
    position: int
    source: tuple[str, str] | None  # the pen and session of the last ink, unless the watch has rested since


class Seating:
    """A row of evidence that counts but has no ink is a rest, so that a replay cuts the ink as it was cut live."""

    def __init__(self, journal: Journal, work: Work) -> None:
        self.journal, self.work = journal, work
        self.desks: dict[int, _Desk] = {}

    def resume(self, directory: Directory, now: float) -> None:
        for watch, watched in directory.watches.items():
            if (watched.closed_at or now) > now - RECENTLY:
                self._desk(watch)

    def add(self, watch: int, pen: str, session: str, step: Step, ink: bytes, counts: bool) -> None:
        desk = self._desk(watch)
        if counts:
            if desk.source not in (None, (pen, session)):
                self._rest(desk, step.received)
            desk.source = pen, session
        self._append(desk, pen, session, step if counts else step._replace(drawn=None), ink, counts)

    def follow(self, directory: Directory, now: float) -> None:
        """Judge the last few words once a sitting has closed, and forget watches that are gone."""
        for watch, desk in list(self.desks.items()):
            if watch not in directory.watches:
                del self.desks[watch]
            elif directory.watches[watch].closed_at and desk.source:
                self._rest(desk, now)

    def _rest(self, desk: _Desk, now: float) -> None:
        assert desk.source
        self._append(desk, *desk.source, Step(-1, received=now, rest=True), None, True)
        desk.source = None

    def _append(self, desk: _Desk, pen: str, session: str, step: Step, ink: bytes | None, counts: bool) -> None:
        self.journal.changes.put(
            evidence,
            (desk.stream.key, desk.position),
            watch_id=desk.stream.key,
            position=desk.position,
            pen=pen,
            session=session,
            number=step.number,
            received_at=step.received,
            written_at=step.written,
            counts=counts,
            ink=ink,
        )
        self.work.append((desk.stream, step._replace(number=desk.position)))
        desk.position += 1

    def _desk(self, watch: int) -> _Desk:
        if watch not in self.desks:
            stream = Stream(watch, None)
            stream.resume(self.journal.snapshot(watch))
            desk = self.desks[watch] = _Desk(stream, 0, None)
            for row in self.journal.evidence(watch, stream.cursor - 1):
                desk.position = row.position + 1
                if row.counts:
                    desk.source = (row.pen, row.session) if row.ink else None
                rest = row.counts and not row.ink
                # A rest leaves the cursor on its own row, and to repeat it changes nothing.
                if row.position >= stream.cursor:
                    drawn = decode_stroke(row.ink).drawn if row.counts and row.ink else None
                    self.work.append((stream, Step(row.position, drawn, row.written_at, row.received_at, rest)))
        return self.desks[watch]
