"""What a worker tells the console and its monitors. None of it can be changed, so any thread may hold it."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Literal

import msgspec

from wid_stream import blobs
from wid_stream.daemon.sessions import OpenSession
from wid_stream.daemon.streams import TurnProgress, WatchProgress
from wid_stream.db.database import Database
from wid_stream.db.surveys import read_surveys
from wid_stream.engine.outcomes import Decision

LINGER = 120.0  # seconds for which a finished session is shown
STALE = 6.0  # seconds for which another worker's last status is believed
CONSOLE_PEN = "console-"  # begins the id of an administrator's pad, the only pen that is shown its candidates

type DriftCause = Literal["site_capture", "pen_capture", "unknown_rate"]


class Drift(msgspec.Struct, frozen=True):
    """A sign that the ink no longer suits the profiles, and what to do about it. It names no pen or writer."""

    cause: DriftCause
    seen: str
    advice: str


class Health(msgspec.Struct, frozen=True):
    """Whether a worker is at work. It names no pen or writer.

    `trouble` says why it cannot take ink. `warnings` say what else is wrong, though it can. `drift` is no fault of
    the worker's, but a change in the ink that it is sent.
    """

    worker: str
    alive: bool
    ready: bool
    broker: str
    journal: str
    overloaded: bool
    sessions: int
    partitions: list[int]
    trouble: str | None = None
    warnings: list[str] = []
    drift: tuple[Drift, ...] = ()


class SessionStatus(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One session, with its writer's key: names are added only on the way out."""

    pen: str
    session: str
    active_at: float
    next: int  # the first stroke that has not come
    turn: TurnProgress
    problem: str | None = None
    resting: bool = False
    final: bool = False  # `turn` is the one that has just had its final verdict


class StreamsStatus(msgspec.Struct, frozen=True):
    """What a worker's streams are doing."""

    partitions: frozenset[int] = frozenset()
    sessions: Mapping[tuple[str, str], SessionStatus] = {}  # by pen and name
    ended: Mapping[str, SessionStatus] = {}  # by pen
    watches: Mapping[int, WatchProgress] = {}
    warnings: tuple[str, ...] = ()
    drift: tuple[Drift, ...] = ()
    changed_pens: tuple[str, ...] = ()  # the first few of those whose ink is captured unlike the enrollment


class WorkerStatus(msgspec.Struct, frozen=True):
    """All that the console knows of a worker."""

    health: Health
    streams: StreamsStatus


class StatusBoard:
    """Keeps each session's status, and makes it anew only when the session has changed."""

    def __init__(self) -> None:
        self._changed: set[OpenSession] = set()
        self._sessions: dict[tuple[str, str], SessionStatus] = {}
        self._ended: OrderedDict[str, tuple[SessionStatus, float]] = OrderedDict()  # with when it goes
        self._shown_ended: dict[str, SessionStatus] | None = None

    def note(self, session: OpenSession) -> None:
        """Note that a session has changed."""
        self._changed.add(session)

    def remove(self, session: OpenSession) -> None:
        """Stop showing a session as open."""
        self._changed.discard(session)
        self._sessions.pop((session.pen, session.name), None)

    def note_final(self, session: OpenSession, verdict: Decision, wall: float, clock: float) -> None:
        """Show this as its pen's last final verdict, for a little while."""
        self._ended.pop(session.pen, None)
        self._shown_ended = None
        if verdict.characters:
            facts = verdict.state, verdict.writer, verdict.characters, tuple(verdict.candidates), tuple(verdict.tied)
            turn = _shown(session.pen, TurnProgress(verdict.turn, *facts))
            status = SessionStatus(session.pen, session.name, wall, verdict.stop, turn, session.problem, True, True)
            self._ended[session.pen] = status, clock + LINGER

    def sessions(self) -> dict[tuple[str, str], SessionStatus]:
        """The open sessions, as a copy."""
        for session in self._changed:
            turn = _shown(session.pen, session.progress)
            facts = session.active_at, session.arrivals.next, turn, session.problem, session.is_at_rest
            self._sessions[session.pen, session.name] = SessionStatus(session.pen, session.name, *facts)
        self._changed.clear()
        return self._sessions.copy()

    def ended(self, clock: float) -> Mapping[str, SessionStatus]:
        """The recent final verdicts, as a copy."""
        while self._ended:
            pen, (_, until) = next(iter(self._ended.items()))
            if until > clock:
                break
            del self._ended[pen]
            self._shown_ended = None
        if self._shown_ended is None:
            self._shown_ended = {pen: status for pen, (status, _) in self._ended.items()}
        return self._shown_ended


def other_workers(journal: Database, worker: str, now: float) -> list[WorkerStatus]:
    """The status of each of the fleet's other workers, oldest first."""
    return [blobs.load(content, WorkerStatus) for content in read_surveys(journal, worker, now - STALE)]


def _shown(pen: str, turn: TurnProgress) -> TurnProgress:
    return turn if pen.startswith(CONSOLE_PEN) or not turn.candidates else turn._replace(candidates=())
