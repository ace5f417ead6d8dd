"""From pens' messages to journal rows, acks, errors, and ordered work for the analyst. It has no clock of its own."""

import logging
import zlib
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from wid_stream.daemon import pens
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.pens import Pen
from wid_stream.daemon.seating import Attribution, Seating, charge
from wid_stream.daemon.sessions import OpenSession
from wid_stream.daemon.streams import Step, Stream, Work
from wid_stream.db.journal import Journal
from wid_stream.engine.reports import is_late
from wid_stream.errors import InkError, UserError
from wid_stream.logins import PROBE
from wid_stream.settings import Settings
from wid_stream.wire import Ack, InkMessage, Problem, Refusal, Topics, ValidStroke, decode_ink, decode_stroke, topic_id

log = logging.getLogger(__name__)

ACK_EVERY = 4.0  # seconds
BULK = 50  # strokes awaiting an ack, at which a pen is taken to be uploading


class Moment(NamedTuple):
    wall: float
    clock: float  # stands still while the daemon or the broker is down


class Intake:
    """`version_for` gives the version of the toolkit that reads a pen."""

    def __init__(
        self, journal: Journal, settings: Settings, metrics: Metrics, version_for: Callable[[str], str]
    ) -> None:
        self.version_for = version_for
        self.journal, self.settings, self.metrics, self.topics = journal, settings, metrics, Topics(settings.prefix)
        self.work: Work = []
        self.seating = Seating(journal, self.work)
        self.partitions: frozenset[int] = frozenset()
        self.sessions: dict[tuple[str, str], OpenSession] = {}
        self.pens: dict[str, Pen] = defaultdict(Pen)
        self._problems: list[tuple[str, bytes]] = []
        self._unacknowledged: dict[OpenSession, tuple[float, int]] = {}  # when an ack is due, and the last `next`
        self._prompt: set[OpenSession] = set()

    def has(self, pen: str) -> bool:
        return self.seating.partition_of(pen) in self.partitions

    def take_up(self, partition: int, now: Moment) -> None:
        self.seating.take_up(partition, now.wall)
        for row in self.journal.open_sessions():
            if self.seating.partition_of(row.pen) == partition:
                session = self._open(row.pen, row.name, row, now)
                self._acknowledge(session, session.arrivals.next, now)
        self.partitions |= {partition}

    def let_go(self, partition: int) -> None:
        self.partitions -= {partition}
        self.seating.let_go(partition)
        for session in [each for each in self.sessions.values() if each.stream.partition == partition]:
            session.stream.given_up = True
            self._close(session)

    def receive(self, topic: str, payload: bytes | None, now: Moment) -> None:
        """A payload of None stands for one that was dropped for lack of room."""
        pen, leaf = self.topics.split(topic)
        try:
            topic_id(pen)
            if payload is None:
                raise Refusal("overloaded", "the daemon is behind; resend what is not acknowledged in a moment")
            if not self.pens[pen].ink.take(pens.LEAST_COST, now.wall):
                raise _too_fast(None)
            self._accept(pen, decode_ink(payload, as_json := leaf == "ink/json"), as_json, len(payload), now)
        except UserError as error:
            self.report(pen, Problem("bad_pen", str(error)), now)
        except Refusal as refusal:
            self.report(pen, refusal.problem, now)

    def report(self, pen: str, problem: Problem, now: Moment) -> None:
        if problem.error == "gap":
            self.metrics.gaps.inc()
        elif not pen.startswith(PROBE):
            self.metrics.refusals.labels(problem.error).inc()
        if self.pens[pen].errors.take(1, now.wall) and len(pen) < 1000:
            self._problems.append((self.topics.pen(pen, "error"), msgspec.json.encode(problem)))

    def rested(self, stream: Stream, cursor: int) -> None:
        if session := self.sessions.get((stream.pen or "", stream.name)):
            session.rested(cursor)

    def sweep(self, now: Moment) -> None:
        """Time-outs. Call about once a second, and only after a commit, since it forgets resting sessions."""
        for session in list(self.sessions.values()):
            if session.at_rest:
                if session not in self._unacknowledged:
                    self._close(session)
            elif session.order.blocked:
                if now.clock - session.unblocked >= self.settings.gap_seconds:
                    self._skip_gap(session, now)
            elif now.clock - session.heard >= self.settings.idle_seconds:
                session.rest()
        for pen in [pen for pen, known in self.pens.items() if known.forgettable(now.wall)]:
            del self.pens[pen]
        self.seating.follow(self.partitions, now.wall)

    def replies(self, now: Moment) -> list[tuple[str, bytes]]:
        """Acks that are due, and errors. Call only when all that was received has been committed."""
        replies, self._problems = self._problems, []
        due, self._prompt = self._prompt, set()
        for session, (at, _) in self._unacknowledged.items():  # in the order in which they fall due
            if at > now.clock:
                break
            due.add(session)
        for session in due:
            del self._unacknowledged[session]
            ack = msgspec.json.encode(Ack(session.name, session.arrivals.next, session.arrivals.end is not None))
            replies.append((self.topics.pen(session.pen, "ack"), ack))
        return replies

    def _accept(self, pen: str, message: InkMessage[msgspec.Raw], as_json: bool, size: int, now: Moment) -> None:
        if not self.pens[pen].ink.take(max(size, pens.LEAST_COST * len(message.strokes)), now.wall):
            raise _too_fast(message.session)
        session = self.sessions.get((pen, message.session)) or self._find(pen, message.session, now)
        arrivals, before = session.arrivals, session.arrivals.next
        numbered = dict(enumerate(message.strokes, message.seq))
        repeats = {number: numbered.pop(number) for number in list(numbered) if session.order.has(number)}
        if repeats:
            self._check_repeats(session, repeats, as_json)
        stop = message.seq + len(message.strokes)
        if numbered and arrivals.end is not None and stop > arrivals.end:
            raise Refusal("session_ended", "this session has ended; choose a new one, and count from 0", session.name)
        if numbered and not session.order.has_room(min(numbered), len(numbered), size):
            raise Refusal("too_far_ahead", f"resend from stroke {arrivals.next} on, in order", session.name)

        if not session.order.blocked:
            session.unblocked = now.clock
        if numbered:
            self._store(session, numbered, as_json, message.at and message.at / 1000, now)
        if message.end and arrivals.end is None:
            arrivals.end = max(stop, arrivals.released, max(session.order.ahead, default=-1) + 1)
            session.resting = session.at_rest = False
            session.save()
        if session.release():
            session.unblocked = now.clock
        self._acknowledge(session, before, now, prompt=bool(repeats) or arrivals.ended)

    def _store(
        self, session: OpenSession, numbered: dict[int, msgspec.Raw], as_json: bool, written: float | None, now: Moment
    ) -> None:
        session.heard = now.clock
        session.note_arrival(len(numbered), now.wall)
        pen_assignments = self.seating.directory.pen_assignments.get(session.pen)
        whose = charge(pen_assignments, written, session.earliest, now.wall) if pen_assignments else Attribution()
        if not (whose.clear or session.earliest or any(each.until > now.wall for each in pen_assignments or ())):
            whose = Attribution()  # a new session on a pen that is free again
        for number, raw in numbered.items():
            sound: ValidStroke | None = None
            try:
                sound = decode_stroke(raw, as_json)
            except InkError as error:
                self.report(session.pen, Problem("bad_stroke", str(error), session.name, (number, number + 1)), now)
            session.store(Step(number, None, written, now.wall), sound, whose)
        self.metrics.strokes.inc(len(numbered))
        if not is_late(written, now.wall) and self.pens[session.pen].alternates(session.name):
            log.warning("two devices seem to share the pen id %s", session.pen, extra={"pen": session.pen})
            self.report(session.pen, Problem("shared_pen", "two devices seem to use this id; give each its own"), now)

    def _check_repeats(self, session: OpenSession, repeats: dict[int, msgspec.Raw], as_json: bool) -> None:
        """Other ink under a used number must not be acknowledged as stored."""
        self.metrics.repeats.inc(len(repeats))
        stored = self.journal.stored_ink(session.stream.key, min(repeats), max(repeats) + 1)
        checksums: dict[int, int | None] = {0: session.arrivals.first_checksum}
        checksums |= {number: zlib.crc32(ink) for number, ink in stored.items()}
        for number, raw in repeats.items():
            try:
                if (known := checksums.get(number)) is None:
                    differs = session.arrivals.contested
                else:
                    differs = known != zlib.crc32(decode_stroke(raw, as_json).packed)
            except InkError:
                differs = True
            if differs:
                session.arrivals.contested = True
                session.save()
                detail = "other ink has these numbers; choose a new session, and check that no device shares this id"
                raise Refusal("conflict", detail, session.name)

    def _find(self, pen: str, name: str, now: Moment) -> OpenSession:
        if not self.has(pen):
            raise Refusal(
                "misrouted", "the broker and the workers differ in `partitions`; see `wid-stream doctor`", name
            )
        if len(self.sessions) >= self.settings.most_sessions or self.pens[pen].sessions >= pens.MOST_SESSIONS:
            raise Refusal("too_many_sessions", "end finished sessions, and resend this in a moment", name)
        return self._open(pen, name, self.journal.session(pen, name), now)

    def _open(self, pen: str, name: str, row: Any, now: Moment) -> OpenSession:
        key = row.id if row else self.journal.new_key(self.seating.partition_of(pen))
        session = OpenSession(self.journal, self.seating, key, pen, name, now.clock)
        if row:
            session.resume(row, self.version_for(pen))
        else:
            session.save()
        self.sessions[pen, name] = session
        self.pens[pen].sessions += 1
        return session

    def _close(self, session: OpenSession) -> None:
        del self.sessions[session.pen, session.name]
        self.pens[session.pen].sessions -= 1
        self._unacknowledged.pop(session, None)
        self._prompt.discard(session)

    def _skip_gap(self, session: OpenSession, now: Moment) -> None:
        gap = session.order.skip()
        detail = "these strokes never came, and the analysis has gone on without them; resend them to have them stored"
        self.report(session.pen, Problem("gap", detail, session.name, gap), now)
        session.release()
        session.save()
        # Later gaps have waited nearly as long, but get a moment more.
        session.unblocked = now.clock - self.settings.gap_seconds + 1

    def _acknowledge(self, session: OpenSession, before: int, now: Moment, prompt: bool = False) -> None:
        _, before = self._unacknowledged.setdefault(session, (now.clock + ACK_EVERY, before))
        if prompt or session.arrivals.next - before >= BULK:
            self._prompt.add(session)


def _too_fast(session: str | None) -> Refusal:
    return Refusal("too_fast", f"send at most {pens.RATE} bytes a second, and resend what is not acknowledged", session)
