"""Checks pens' messages, and gives their new strokes to their sessions."""

import logging
import zlib
from typing import NamedTuple

import msgspec

from wid_stream import blobs
from wid_stream.daemon import pens
from wid_stream.daemon.attribution import Attribution, Timing, attribute, holder_of
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.open_sessions import OpenSessions
from wid_stream.daemon.pen_clock import claimed_time
from wid_stream.daemon.pens import KnownPen, KnownPens
from wid_stream.daemon.replies import Replies
from wid_stream.daemon.sessions import Arrived, OpenSession
from wid_stream.daemon.status import StatusBoard
from wid_stream.db.directory import Directory
from wid_stream.db.journal import Journal
from wid_stream.db.sessions import StoredStroke
from wid_stream.engine.reports import is_late
from wid_stream.errors import InkError, UserError
from wid_stream.ink.stroke import Stroke
from wid_stream.wire import InkMessage, Problem, Refusal, decode_ink, decode_stroke, topic_id

log = logging.getLogger(__name__)

LIVE_STROKES = 10  # in one message: an upload comes in larger ones
MOST_POINTS = 500_000  # decoded and kept for the analyst in one commit; it reads the rest from the journal


class Received(NamedTuple):
    """A pen's message. A payload of None stands for one that was dropped for lack of room."""

    pen: str
    payload: bytes | None
    as_json: bool = False


class Intake:
    """Turns messages into strokes in the journal, and into the acks and errors that pens are owed."""

    def __init__(
        self,
        journal: Journal,
        sessions: OpenSessions,
        known_pens: KnownPens,
        replies: Replies,
        board: StatusBoard,
        metrics: Metrics,
    ) -> None:
        self._journal, self._sessions, self._pens = journal, sessions, known_pens
        self._replies, self._board, self._metrics = replies, board, metrics
        self._directory, self._room, self._stored = Directory(), MOST_POINTS, 0

    def receive(self, messages: list[Received], directory: Directory, now: Moment) -> None:
        """Take in the messages for one commit."""
        self._directory, self._room, self._stored = directory, MOST_POINTS, 0
        for message in messages:
            try:
                self._receive(message, now)
            except Refusal as refusal:
                self._replies.report(message.pen, refusal.problem, now)
        self._metrics.strokes.inc(self._stored)

    def _receive(self, received: Received, now: Moment) -> None:
        try:
            pen = topic_id(received.pen)
        except UserError as error:
            raise Refusal("bad_pen", str(error)) from None
        if received.payload is None:
            raise Refusal("overloaded", "the daemon is behind; resend what is not acknowledged in a moment")
        known, size = self._pens[pen], len(received.payload)
        _spend(known, pens.LEAST_COST, None, now)
        message = decode_ink(received.payload, received.as_json)
        _spend(known, max(size, pens.LEAST_COST * len(message.strokes)), message.session, now)

        if not (session := self._sessions.get(pen, message.session)):
            watched = bool(holder_of(self._directory.pen_assignments.get(pen, ())))
            session = self._sessions.open(pen, message.session, watched, now)
        self._board.note(session)
        arrivals, acknowledged = session.arrivals, session.arrivals.next
        new = dict(enumerate(message.strokes, message.seq))
        repeats = {number: new.pop(number) for number in list(new) if session.order.has(number)}
        if repeats:
            self._check_repeats(session, repeats, received.as_json)
        stop = message.seq + len(message.strokes)
        if new and arrivals.end is not None and stop > arrivals.end:
            raise Refusal("session_ended", "this session has ended; choose a new one, and count from 0", session.name)
        if new and not session.order.has_room(min(new), len(new), size):
            raise Refusal("too_far_ahead", f"resend from stroke {arrivals.next} on, in order", session.name)

        if not session.order.blocked:
            session.unblocked = now.clock
        if new:
            self._store(session, known, message, new, received.as_json, now)
        if message.end and arrivals.end is None:
            session.end_at(stop)
        if session.release():
            session.unblocked = now.clock
        self._replies.acknowledge(session, acknowledged, now, promptly=bool(repeats) or arrivals.ended)

    def _store(
        self,
        session: OpenSession,
        known: KnownPen,
        message: InkMessage[msgspec.Raw],
        new: dict[int, msgspec.Raw],
        as_json: bool,
        now: Moment,
    ) -> None:
        session.heard = now.clock
        session.note_arrival(len(new), now.wall)
        claimed = claimed_time(message.at, now.wall)
        whose, written = self._attribute(session, known, claimed, new, now)
        in_line = session.arrivals.released
        for number, raw in new.items():
            ink: bytes | None = b""
            drawn = None
            try:
                ink, drawn = decode_stroke(raw, as_json)
            except InkError as error:
                problem = Problem("bad_stroke", str(error), session.name, (number, number + 1))
                self._replies.report(session.pen, problem, now)
            if whose.exempt:
                ink = drawn = None
            if number == in_line and self._room > 0:
                in_line += 1
                self._room -= len(drawn.points) if drawn else 0
            else:
                drawn = None
            session.store(Arrived(StoredStroke(number, now.wall, written, whose.watch, whose.clear, ink), drawn))
        self._stored += len(new)
        if not is_late(written, now.wall) and known.alternates(session.name):
            log.warning("two devices seem to share the pen id %s", session.pen, extra={"pen": session.pen})
            problem = Problem("shared_pen", "two devices seem to use this id; give each its own")
            self._replies.report(session.pen, problem, now)

    def _attribute(
        self, session: OpenSession, known: KnownPen, claimed: float | None, new: dict[int, msgspec.Raw], now: Moment
    ) -> tuple[Attribution, float | None]:
        """Whose the new strokes are, and their time of writing: a watch's by our clock, any other as it was claimed."""
        clock, arrivals = known.clock, session.arrivals
        if not known.heard_at:  # since this process began
            clock.offset = arrivals.clock_offset
        known.note_arrival(now.wall)
        if claimed:
            clock.observe(claimed, now)
        if not (assignments := self._directory.pen_assignments.get(session.pen)):
            return Attribution(), claimed

        is_latest = min(new) >= arrivals.released and not session.order.ahead
        timing = Timing(
            received=now.wall,
            written=clock.written(claimed, now.wall) if claimed else None,
            clock_checked=clock.is_checked,
            upload=clock.catching_up or len(new) > LIVE_STROKES,
            session_earliest=session.earliest if is_latest else 0.0,
            pen_earliest=known.earliest if is_latest else 0.0,
            follows_watch=arrivals.watch if is_latest else None,
        )
        whose = attribute(assignments, timing)
        session.note_attribution(whose.watch, is_latest and whose.clear, clock.offset)
        return whose, timing.written if whose.watch else claimed

    def _check_repeats(self, session: OpenSession, repeats: dict[int, msgspec.Raw], as_json: bool) -> None:
        """Other ink under a used number must not be acknowledged as stored."""
        self._metrics.repeats.inc(len(repeats))
        arrivals = session.arrivals
        stored = self._journal.stored_ink(session.key, min(repeats), max(repeats) + 1)
        for number, raw in repeats.items():
            if number in stored:
                differs = not _is_same_stroke(_packed(raw, as_json), stored[number])
            elif number == 0 and arrivals.first_checksum is not None:
                differs = zlib.crc32(_packed(raw, as_json)) != arrivals.first_checksum
            else:
                differs = arrivals.contested
            if differs:
                arrivals.contested = True
                session.save()
                detail = "other ink has these numbers; choose a new session, and check that no device shares this id"
                raise Refusal("conflict", detail, session.name)


def _spend(pen: KnownPen, size: int, session: str | None, now: Moment) -> None:
    if not pen.ink.take(size, now.clock):
        detail = f"send at most {pens.RATE} bytes a second, and resend what is not acknowledged"
        raise Refusal("too_fast", detail, session)


def _packed(raw: msgspec.Raw, as_json: bool) -> bytes:
    try:
        return decode_stroke(raw, as_json).packed
    except InkError:
        return b""


def _is_same_stroke(one: bytes, other: bytes) -> bool:
    """A long stroke is stored with its numbers as they were sent, and 1 is 1.0."""
    try:
        return one == other or blobs.load(one, Stroke) == blobs.load(other, Stroke)
    except blobs.DAMAGE:
        return False
