"""What pens are told about their messages: acks and errors."""

from typing import Literal, NamedTuple

import msgspec

from wid_stream.daemon.clock import Moment
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.pens import KnownPens
from wid_stream.daemon.sessions import OpenSession
from wid_stream.logins import PROBE
from wid_stream.wire import Ack, Problem

ACK_EVERY = 4.0  # seconds
BULK = 50  # strokes awaiting an ack, at which a pen is taken to be uploading
LONGEST_ID = 200  # of a pen that is told that its id is wrong


class Reply(NamedTuple):
    """A message for one pen, as JSON."""

    pen: str
    leaf: Literal["ack", "error"]
    payload: bytes


class _Owed(NamedTuple):
    due: float
    acknowledged: int


class Replies:
    """The acks and errors that are owed. Acks are coalesced, and errors limited."""

    def __init__(self, pens: KnownPens, metrics: Metrics) -> None:
        self._pens, self._metrics = pens, metrics
        self._errors: list[Reply] = []
        self._owed: dict[OpenSession, _Owed] = {}  # in the order in which they fall due
        self._prompt: set[OpenSession] = set()

    @property
    def has_errors(self) -> bool:
        """Whether an error waits to be sent."""
        return bool(self._errors)

    def report(self, pen: str, problem: Problem, now: Moment) -> None:
        """Count a problem, and tell the pen unless it has been told too much."""
        if problem.error == "gap":
            self._metrics.gaps.inc()
        elif not pen.startswith(PROBE):
            self._metrics.refusals.labels(problem.error).inc()
        if len(pen) <= LONGEST_ID and self._pens[pen].errors.take(1, now.clock):
            self._errors.append(Reply(pen, "error", msgspec.json.encode(problem)))

    def acknowledge(self, session: OpenSession, before: int, now: Moment, promptly: bool = False) -> None:
        """Owe the session an ack. `before` is what it could have been told before this message."""
        if not (owed := self._owed.get(session)):
            owed = self._owed[session] = _Owed(now.clock + ACK_EVERY, before)
        if promptly or session.arrivals.next - owed.acknowledged >= BULK:
            self._prompt.add(session)

    def owes(self, session: OpenSession) -> bool:
        """Whether the session has an ack to come."""
        return session in self._owed

    def forget(self, session: OpenSession) -> None:
        """Owe the session nothing."""
        self._owed.pop(session, None)
        self._prompt.discard(session)

    def take_due(self, now: Moment) -> list[Reply]:
        """The errors, and the acks that are due. Call it only when all that was received has been committed."""
        replies, self._errors = self._errors, []
        due, self._prompt = self._prompt, set()
        for session, owed in self._owed.items():
            if owed.due > now.clock:
                break
            due.add(session)
        for session in due:
            del self._owed[session]
            ack = Ack(session.name, session.arrivals.next, session.arrivals.end is not None)
            replies.append(Reply(session.pen, "ack", msgspec.json.encode(ack)))
        return replies
