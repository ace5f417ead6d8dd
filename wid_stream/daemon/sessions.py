"""One session as the journal's thread holds it: what has arrived, and what has been passed to the analyst."""

import logging
import zlib

import msgspec
from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.daemon.order import Arrivals, Order
from wid_stream.daemon.session_states import SessionEvent, SessionState, after
from wid_stream.daemon.streams import Command, Request, SessionStream, Span, TurnProgress
from wid_stream.daemon.watches import OpenWatches
from wid_stream.db.journal import Journal
from wid_stream.db.sessions import StoredSession, StoredStroke, arrived_since
from wid_stream.db.snapshots import RouteState, SessionSummary, Snapshot, read_snapshot
from wid_stream.engine.steps import Step
from wid_stream.ink.stroke import Drawn

log = logging.getLogger(__name__)

LIVE_PAUSE, LIVE_PACE = 0.2, 0.02  # seconds between messages, and for each stroke: an upload comes faster


class Arrived(msgspec.Struct, frozen=True, gc=False):
    """A stroke on its way to the analyst. If it has nothing `drawn`, the analyst reads it from the journal."""

    row: StoredStroke
    drawn: Drawn | None = None


class OpenSession:
    """A session that is in memory. `requests` is where it leaves work for the analyst."""

    def __init__(
        self, stream: SessionStream, partition: int, journal: Journal, watches: OpenWatches, requests: list[Request]
    ) -> None:
        self.stream, self.partition = stream, partition
        self.key, self.pen, self.name = stream.key, stream.pen, stream.name
        self._journal, self._watches, self._requests = journal, watches, requests
        self.state = SessionState.WRITING
        self.order: Order[Arrived] = Order(Arrivals())
        self.heard = self.unblocked = 0.0  # by the clock for time-outs
        self.active_at = 0.0
        self.earliest = 0.0  # no ink that is still to come is older
        self.progress, self.route = TurnProgress(), RouteState()
        self.last_times: tuple[float | None, float] = None, 0.0  # of writing and arrival, of the last analysed stroke
        self.unanswered_since: float | None = None  # when the first stroke came, until there is a name or `unknown`
        self._summary, self._holds_ink = SessionSummary(), True

    @property
    def arrivals(self) -> Arrivals:
        """Which strokes have come."""
        return self.order.arrivals

    @property
    def is_at_rest(self) -> bool:
        """Whether the analyst has nothing more to say of it."""
        return self.state in (SessionState.RESTING, SessionState.ENDED)

    @property
    def problem(self) -> str | None:
        """Why some of its ink is not being read."""
        if self.arrivals.set_aside:
            return "its ink hangs a plugin, and is not read"
        if self.arrivals.contested:
            return "two devices may share this id"
        return "strokes are missing" if self.order.blocked or self.arrivals.missing else None

    def begin(self) -> None:
        """Start as a new session."""
        self._requests.append((self.stream, Snapshot(self._summary)))
        self.save()

    def resume(self, stored: StoredSession) -> None:
        """Go on from the snapshot, and pass on again whatever came after it."""
        snapshot = read_snapshot(self._journal.database, self.key, SessionSummary)
        arrivals = self.order.arrivals = _arrivals(stored)
        arrivals.released = max(arrivals.released, snapshot.cursor)
        self.active_at, self._holds_ink = stored.active_at, stored.holds_ink
        self._summary, self.route = snapshot.summary, snapshot.summary.route
        self._begin_stream(snapshot)
        if stored.resting:
            self.state = SessionState.ENDED if arrivals.complete else SessionState.RESTING
            return
        if snapshot.cursor < arrivals.released:
            self._requests.append((self.stream, Span(snapshot.cursor, arrivals.released)))
        for row, size in arrived_since(self._journal.database, self.key, arrivals.released):
            self.order.hold(row.number, Arrived(row), size)
        self.release()

    def note_arrival(self, strokes: int, now: float) -> None:
        """Note new ink. A person's pace shows that it is live, and so no older than the message before."""
        if now - self.active_at >= max(LIVE_PAUSE, LIVE_PACE * strokes):
            self.earliest = self.active_at
        self.active_at = now

    def note_attribution(self, watch: int | None, settled: bool, clock_offset: float | None) -> None:
        """Remember where new ink went, for after a restart. It is `settled` if it is the latest, and beyond doubt."""
        arrivals = self.arrivals
        before = arrivals.watched, arrivals.watch, arrivals.clock_offset
        arrivals.watched |= watch is not None
        arrivals.clock_offset = clock_offset and round(clock_offset)  # so that it seldom changes
        if settled:
            arrivals.watch = watch
        if (arrivals.watched, arrivals.watch, arrivals.clock_offset) != before:
            self.save()

    def store(self, arrived: Arrived) -> None:
        """Add a new stroke to the journal, and hold it until those before it have come."""
        row = arrived.row
        needs_saving = not self._holds_ink or row.number == 0
        self._holds_ink = True
        if row.number == 0 and row.ink:
            self.arrivals.first_checksum = zlib.crc32(row.ink)
        if self.arrivals.missing and self.arrivals.fill(row.number):
            self._store_late(row)
            needs_saving = True
        else:
            self._journal.save_stroke(self.key, row)
            if not (arrived.drawn or row.watch_id):  # it may have long to wait, and the journal has its ink
                arrived = Arrived(row._replace(ink=None))
            self.order.hold(row.number, arrived, len(row.ink or b""))
            if self.state is not SessionState.WRITING:
                needs_saving |= self._happen(SessionEvent.NEWS)
        if needs_saving:
            self.save()

    def end_at(self, stop: int) -> None:
        """Note that the pen has ended the session."""
        last_held = max(self.order.ahead, default=-1)
        self.arrivals.end = max(stop, self.arrivals.released, last_held + 1)
        self._happen(SessionEvent.NEWS)
        self.save()

    def release(self) -> bool:
        """Pass on the strokes that are next in line. Returns whether there were any."""
        released = self.order.release()
        for arrived in released:
            row, drawn = arrived.row, arrived.drawn
            if row.watch_id:
                self._move_to_evidence(row, drawn)
                self._requests.append((self.stream, Step(row.number, None, row.written_at, row.received_at)))
            elif drawn:
                self._requests.append((self.stream, Step(row.number, drawn, row.written_at, row.received_at)))
            else:
                self._requests.append((self.stream, Span(row.number, row.number + 1)))
        if self.arrivals.ended:
            self.finish()
        return bool(released)

    def finish(self) -> None:
        """Ask for the open turn's final verdict."""
        if self._happen(SessionEvent.INK_STOPPED):
            self._requests.append((self.stream, Step(self.arrivals.released, rest=True)))
            self.save()

    def note_rest(self, number: int) -> None:
        """Note that the analyst has given the final verdict on the strokes before this number."""
        if number == self.arrivals.released and self._happen(SessionEvent.ANALYSED):
            self.save()

    def save_snapshot(self, snapshot: Snapshot[SessionSummary]) -> None:
        """Store the analyst's snapshot, with the route that the ink is on."""
        self._summary = replace(snapshot.summary, route=self.route)
        self._journal.save_snapshot(self.key, replace(snapshot, summary=self._summary))

    def forget_ink(self) -> None:
        """Let go of every stroke so far, after an erasure. The next ones begin a new turn."""
        released = self.arrivals.released
        snapshot = Snapshot(replace(self._summary, turn=self._summary.turn + 1, first=released), released)
        self.close()
        self.progress = TurnProgress()
        self.save_snapshot(snapshot)
        self._begin_stream(snapshot)
        if self.state is SessionState.FINISHING:
            self._requests.append((self.stream, Step(released, rest=True)))

    def save(self) -> None:
        """Store the session's own row, and delete its ink once that is no longer needed."""
        if self.arrivals.complete:
            self._happen(SessionEvent.COMPLETE)
        if self.state is SessionState.ENDED and self._holds_ink:
            self._holds_ink = False
            self._journal.drop_ink(self.key)
        facts = self.active_at, self.is_at_rest, self._holds_ink, blobs.dump(self.arrivals)
        self._journal.save_session(StoredSession(self.key, self.pen, self.name, *facts))

    def close(self) -> None:
        """Have the analyst forget the session."""
        self._requests.append((self.stream, Command.DROP))

    def _happen(self, event: SessionEvent) -> bool:
        """Returns whether the state changed."""
        before, self.state = self.state, after(self.state, event)
        return self.state is not before

    def _begin_stream(self, snapshot: Snapshot[SessionSummary]) -> None:
        self.stream = SessionStream(self.key, self.pen, self.name, self.arrivals.set_aside)
        self._requests.append((self.stream, snapshot))

    def _store_late(self, row: StoredStroke) -> None:
        """The analysis has gone past this stroke, so it is only kept."""
        self._journal.save_stroke(self.key, row := row._replace(counts=False))
        if row.watch_id:
            self._move_to_evidence(row)

    def _move_to_evidence(self, row: StoredStroke, drawn: Drawn | None = None) -> None:
        if row.ink is not None:
            self._watches.add(self.pen, self.name, row, drawn)
            self._journal.save_stroke(self.key, row._replace(ink=None))


def _arrivals(stored: StoredSession) -> Arrivals:
    try:
        return blobs.load(stored.arrivals, Arrivals)
    except blobs.DAMAGE:
        message = "the record of a session of pen %s is damaged, so any gap in it and its end are forgotten"
        log.error(message, stored.pen, extra={"pen": stored.pen})
        return Arrivals()
