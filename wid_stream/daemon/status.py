"""What a daemon's pens are doing now. It only looks at the sessions, which other threads keep changing."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Literal, TypeAlias

import msgspec
import sqlalchemy as sql

from wid_stream import blobs
from wid_stream.daemon.intake import Intake
from wid_stream.daemon.sessions import OpenSession
from wid_stream.db.database import Database
from wid_stream.db.schema import surveys
from wid_stream.engine.outcomes import Decision, State
from wid_stream.engine.ranking import Candidate
from wid_stream.engine.session import Session, Turn
from wid_stream.engine.watch import Watch

WatchState: TypeAlias = Literal["watched", "confirmed", "mismatched"]

LINGER, STALE = 120.0, 6.0  # seconds for which a finished session is shown, and a worker's last survey believed
CONSOLE_PEN = "console-"  # begins the id of an administrator's pad, the only pen that is shown its candidates


class Health(msgspec.Struct, frozen=True):
    worker: str
    alive: bool
    ready: bool
    broker: str
    journal: str
    overloaded: bool
    sessions: int
    partitions: list[int]


class SessionStatus(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One session, with its writer's key: names are added only on the way out."""

    pen: str
    session: str
    active_at: float
    next: int
    state: State | None
    writer: int | None
    characters: int
    candidates: list[Candidate]
    problem: str | None = None
    final: bool = False


class WorkerStatus(msgspec.Struct, frozen=True):
    health: Health
    sessions: list[SessionStatus]
    watches: dict[int, tuple[WatchState, int]]  # with the characters written


class Ended(OrderedDict[str, SessionStatus]):
    """Each pen's last final verdict, for a little while."""

    def note(self, pen: str, session: str, decision: Decision, now: float) -> None:
        self.pop(pen, None)
        if decision.characters:
            facts = decision.stop, decision.state, decision.writer, decision.characters
            self[pen] = SessionStatus(pen, session, now, *facts, _shown(pen, decision.candidates), final=True)
        while self and next(iter(self.values())).active_at < now - LINGER:
            self.popitem(last=False)

    def recent(self, now: float) -> list[SessionStatus]:
        return [glance for glance in self.copy().values() if glance.active_at >= now - LINGER]


def glance_at(session: OpenSession) -> SessionStatus:
    turn = state.turn if isinstance(state := session.stream.state, Session) else Turn()
    # Counted by hand, since `statistics` would add up the statistics too.
    characters = sum([each.characters for each in turn.ink.settled])
    characters += sum([held.statistic.characters for held in turn.ink.tail])
    facts = session.active_at, session.arrivals.next, turn.state, turn.writer, characters
    return SessionStatus(session.pen, session.name, *facts, _shown(session.pen, turn.candidates), _problem(session))


def watch_states(intake: Intake) -> Iterator[tuple[int, tuple[WatchState, int]]]:
    for key, desk in intake.seating.desks.copy().items():
        watch = state if isinstance(state := desk.stream.state, Watch) else desk.stream.summary
        yield (
            key,
            ("mismatched" if watch.mismatched else "confirmed" if watch.confirmed else "watched", watch.characters),
        )


def take_survey(intake: Intake, ended: Ended, health: Health, now: float) -> WorkerStatus:
    live = [glance_at(session) for session in intake.sessions.copy().values() if not session.at_rest]
    return WorkerStatus(health, ended.recent(now) + live, dict(watch_states(intake)))


def share(intake: Intake, survey: WorkerStatus, now: float) -> None:
    worker = survey.health.worker
    intake.journal.changes.put(surveys, worker, worker=worker, at=now, content=blobs.dump(survey))


def shared_by_others(journal: Database, worker: str, now: float) -> list[WorkerStatus]:
    """Oldest first."""
    fresh = sql.select(surveys.c.content).where(surveys.c.worker != worker, surveys.c.at > now - STALE)
    return [blobs.load(content, WorkerStatus) for (content,) in journal.rows(fresh.order_by(surveys.c.at))]


def _shown(pen: str, candidates: list[Candidate]) -> list[Candidate]:
    return candidates if pen.startswith(CONSOLE_PEN) else []


def _problem(session: OpenSession) -> str | None:
    if session.stream.set_aside:
        return "its ink hangs a plugin, and is not read"
    if session.arrivals.contested:
        return "two devices may share this id"
    return "strokes are missing" if session.order.blocked or session.arrivals.missing else None
