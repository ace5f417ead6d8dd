"""What each pen is doing now. It only looks at the daemon's sessions, which other threads keep changing."""

import asyncio
import time
from collections import OrderedDict
from math import inf
from typing import Any, NamedTuple

import msgspec

from wid_stream.daemon.service import Service
from wid_stream.daemon.sessions import OpenSession
from wid_stream.engine.session import Session, Turn
from wid_stream.engine.watch import Watch
from wid_stream.store.directory import Directory, Tenancy

FRESH = 0.9  # seconds for which one survey serves every viewer
LINGER = 120.0  # seconds for which a finished session stays on the board
SLICE = 200  # sessions surveyed before the event loop gets a turn


class PenRow(msgspec.Struct, frozen=True, gc=False):
    """`state` is a verdict's; or `enrolling`; or, in a sitting, `watched`, `confirmed`, `mismatched` or `exempt`."""

    pen: str
    session: str
    state: str
    writer: str | None
    characters: int
    problem: str | None = None
    sitting: int | None = None
    final: bool = False


class Rival(msgspec.Struct, frozen=True):
    writer: str
    score: float
    probability: float


class _Ended(NamedTuple):
    at: float
    row: PenRow
    candidates: list[Rival]


class Board:
    def __init__(self, service: Service) -> None:
        self.core, self.intake = service.core, service.core.intake
        self._ended: OrderedDict[str, _Ended] = OrderedDict()
        self._erased = self.directory.erased
        self._rows: dict[str, PenRow] = {}
        self._surveyed, self._surveying = -inf, asyncio.Lock()
        service.listeners.append(self._hear)

    @property
    def directory(self) -> Directory:
        return self.core.outlook.directory

    @property
    def sitting_is_open(self) -> bool:
        return any(each.sitting and not each.closed_at for each in self.directory.watches.values())

    async def rows(self) -> dict[str, PenRow]:
        """By pen, each from its most recent session."""
        async with self._surveying:
            if time.monotonic() - self._surveyed > FRESH:
                rows = {pen: ended.row for pen, ended in self._recently_ended().items()}
                latest: dict[str, float] = {}
                for count, session in enumerate(list(self.intake.sessions.values()), 1):
                    if not session.at_rest and session.active_at >= latest.get(session.pen, 0):
                        rows[session.pen], latest[session.pen] = self._row(session), session.active_at
                    if not count % SLICE:
                        await asyncio.sleep(0.001)
                self._rows, self._surveyed = rows, time.monotonic()
        return self._rows

    def verdict(self, pen: str, name: str) -> tuple[PenRow | None, list[Rival]]:
        """One session as it stands, which between published verdicts is more than MQTT tells."""
        session = self.intake.sessions.get((pen, name))
        if session and not session.at_rest:
            names, turn = self.directory.names, _turn(session)
            known = [each for each in turn.candidates if each.writer in names]
            return self._row(session), [Rival(names[each.writer], each.score, each.probability) for each in known]
        ended = self._recently_ended().get(pen)
        return (ended.row, ended.candidates) if ended and ended.row.session == name else (None, [])

    def tenancy(self, pen: str) -> Tenancy | None:
        for each in self.directory.tenancies.get(pen, ()):
            if each.until == inf:
                return each
        return None

    def _row(self, session: OpenSession) -> PenRow:
        directory, problem = self.directory, _problem(session)
        if (tenancy := self.tenancy(session.pen)) and (watched := directory.watches.get(tenancy.watch)):
            state, characters = self._watched(tenancy)
            state = state if watched.sitting else "enrolling"
            name = directory.names.get(watched.writer)
            return PenRow(session.pen, session.name, state, name, characters, problem, watched.sitting)
        turn = _turn(session)
        # Counted by hand, since `tallies` would add up the statistics too.
        characters = sum([each.characters for each in turn.ink.settled])
        characters += sum([held.tally.characters for held in turn.ink.tail])
        name = directory.names.get(turn.writer or 0)
        state = turn.state if turn.state and (name or turn.state == "unknown") else "insufficient"
        return PenRow(session.pen, session.name, state, name, characters, problem)

    def _watched(self, tenancy: Tenancy) -> tuple[str, int]:
        if tenancy.exempt or not (desk := self.intake.seating.desks.get(tenancy.watch)):
            return "exempt" if tenancy.exempt else "watched", 0
        watch = state if isinstance(state := desk.stream.state, Watch) else desk.stream.summary
        return "mismatched" if watch.mismatched else "confirmed" if watch.confirmed else "watched", watch.characters

    def _hear(self, topic: str, payload: bytes) -> None:
        if self.intake.topics.split(topic)[1] == "writer" and b'"final":true' in payload:
            body: dict[str, Any] = msgspec.json.decode(payload)
            ended = self._recently_ended()
            ended.pop(body["pen"], None)
            if body["characters"]:  # a seat's ink goes to its watch, and leaves the session with none
                row = msgspec.convert(body, PenRow)
                ended[row.pen] = _Ended(time.monotonic(), row, msgspec.convert(body["candidates"], list[Rival]))

    def _recently_ended(self) -> OrderedDict[str, _Ended]:
        ended = self._ended
        if self._erased != self.directory.erased:  # these hold names, not keys
            self._erased = self.directory.erased
            ended.clear()
        while ended and next(iter(ended.values())).at < time.monotonic() - LINGER:
            ended.popitem(last=False)
        return ended


def _turn(session: OpenSession) -> Turn:
    return state.turn if isinstance(state := session.stream.state, Session) else Turn()


def _problem(session: OpenSession) -> str | None:
    if session.stream.set_aside:
        return "its ink hangs a plugin, and is not read"
    if session.arrivals.contested:
        return "two devices may share this id"
    return "strokes are missing" if session.order.blocked or session.arrivals.missing else None
