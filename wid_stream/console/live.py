"""What each pen is doing now, on this daemon and on the rest of its fleet, with names."""

import asyncio
import time
from math import inf

import msgspec
from starlette.concurrency import run_in_threadpool

from wid_stream.daemon.attribution import holder_of
from wid_stream.daemon.faults import STORE_FAULTS
from wid_stream.daemon.port import DaemonPort
from wid_stream.daemon.status import Health, SessionStatus, WorkerStatus, other_workers
from wid_stream.daemon.streams import WatchProgress
from wid_stream.db.directory import Directory
from wid_stream.results import Candidate

FRESH = 0.9  # seconds for which one table serves every viewer


class PenRow(msgspec.Struct, frozen=True, gc=False):
    """One pen. `state` is a verdict's; or `enrolling`; or, in a sitting, a watch's or `exempt`."""

    pen: str
    session: str
    state: str
    writer: str | None
    characters: int
    problem: str | None = None
    sitting: int | None = None
    final: bool = False
    turn: int = 0  # and so how often the hand has changed
    tied: tuple[str, ...] = ()  # the writers who all match, so that none is named


class Fleet(msgspec.Struct, frozen=True):
    """Every worker's health. `trouble` says why some ink is not being judged as it comes, if that is so."""

    trouble: str | None
    partitions: int
    workers: list[Health]
    changed_pens: dict[str, tuple[str, ...]]  # by worker: the first few whose ink is captured unlike the enrollment


class Board:
    """Puts the workers' statuses together, and adds the names."""

    def __init__(self, daemon: DaemonPort) -> None:
        self._daemon = daemon
        self._others: list[WorkerStatus] = []
        self._rows: dict[str, PenRow] = {}
        self._asked, self._tabulated, self._tabulating = -inf, -inf, asyncio.Lock()

    @property
    def directory(self) -> Directory:
        """The directory as the daemon has it."""
        return self._daemon.view.directory

    async def rows(self) -> dict[str, PenRow]:
        """A row for each pen, from its most recent session."""
        async with self._tabulating:
            if time.monotonic() - self._tabulated > FRESH:
                self._rows = await run_in_threadpool(self._tabulate, await self._workers())
                self._tabulated = time.monotonic()
        return self._rows

    async def fleet(self) -> Fleet:
        """The health of every worker, and of the whole."""
        statuses = await self._workers()
        workers = [each.health for each in statuses]
        partitions = self._daemon.site.settings.partitions or 1
        served = {partition for each in workers if each.journal == "writable" for partition in each.partitions}
        if len(served) == partitions:
            warnings = [warning for each in workers for warning in each.warnings]
            trouble = "falling behind" if any(each.overloaded for each in workers) else next(iter(warnings), None)
        elif served:
            trouble = f"{partitions - len(served)} of {partitions} partitions are not served"
        else:
            trouble = "broker unreachable" if workers[-1].journal == "writable" else "ink cannot be stored"
        changed = {each.health.worker: each.streams.changed_pens for each in statuses if each.streams.changed_pens}
        return Fleet(trouble, partitions, sorted(workers, key=lambda each: each.worker), changed)

    async def session(self, pen: str, name: str) -> tuple[int, PenRow | None, list[Candidate]]:
        """How many strokes are stored, and the verdict as it stands, which is more than MQTT tells."""
        workers = await self._workers()
        found = [each.streams.ended.get(pen) for each in workers]
        found += [each.streams.sessions.get((pen, name)) for each in workers]
        own = [each for each in found if each and each.session == name]
        stored = max((each.next for each in own), default=0)
        if not (shown := [each for each in own if each.final or not each.resting]):
            return stored, None, []
        names, candidates = self.directory.names, shown[-1].turn.candidates
        closest = [Candidate(names[it.writer], it.score, it.probability) for it in candidates if it.writer in names]
        return stored, self._row(shown[-1], workers), closest

    async def _workers(self) -> list[WorkerStatus]:
        """This one comes last, since its word is the freshest."""
        own, store = self._daemon.status, self._daemon.site.store
        if store.shared and time.monotonic() - self._asked > FRESH / 2:
            self._asked = time.monotonic()
            try:
                self._others = await run_in_threadpool(other_workers, store.journal, own.health.worker, time.time())
            except STORE_FAULTS:  # this worker's own health tells of it
                self._others = []
        return [*self._others, own]

    def _tabulate(self, workers: list[WorkerStatus]) -> dict[str, PenRow]:
        ended = [status for each in workers for status in each.streams.ended.values()]
        live = [status for each in workers for status in each.streams.sessions.values() if not status.resting]
        in_order = sorted([*ended, *live], key=lambda status: (not status.final, status.active_at))
        latest = {status.pen: status for status in in_order}
        return {pen: self._row(status, workers) for pen, status in latest.items()}

    def _row(self, status: SessionStatus, workers: list[WorkerStatus]) -> PenRow:
        directory, pen, turn = self.directory, status.pen, status.turn
        if holder := holder_of(directory.pen_assignments.get(pen, ())):
            known = [each.streams.watches[holder.watch] for each in workers if holder.watch in each.streams.watches]
            watch = known[-1] if known and not holder.exempt else WatchProgress()
            state = "enrolling" if not holder.sitting else "exempt" if holder.exempt else watch.state.value
            name = directory.names.get(directory.watches[holder.watch].writer)
            problem = watch.problem or status.problem
            return PenRow(pen, status.session, state, name, watch.characters, problem, holder.sitting)
        name = directory.names.get(turn.writer or 0)
        state = turn.state if turn.state and (name or turn.state == "unknown") else "insufficient"
        tied = tuple(directory.names[key] for key in turn.tied if key in directory.names)
        facts = state, name, turn.characters, status.problem
        return PenRow(pen, status.session, *facts, final=status.final, turn=turn.number, tied=tied)
