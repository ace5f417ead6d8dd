"""What each pen is doing now, on this daemon and on the rest of its fleet, with names."""

import asyncio
import time
from math import inf

import msgspec
from starlette.concurrency import run_in_threadpool

from wid_stream.daemon import status as survey
from wid_stream.daemon.service import STORE_FAULTS, Service
from wid_stream.daemon.status import Health, SessionStatus, WatchState, WorkerStatus
from wid_stream.db.directory import Directory, PenAssignment

FRESH = 0.9  # seconds for which one survey serves every viewer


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


class Fleet(msgspec.Struct, frozen=True):
    """`trouble` says why some ink is not being judged as it comes, if that is so."""

    trouble: str | None
    partitions: int
    workers: list[Health]


class Board:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._others: list[WorkerStatus] = []
        self._rows: dict[str, PenRow] = {}
        self._asked, self._surveyed, self._surveying = -inf, -inf, asyncio.Lock()

    @property
    def directory(self) -> Directory:
        return self.service.core.view.directory

    async def rows(self) -> dict[str, PenRow]:
        """By pen, each from its most recent session."""
        async with self._surveying:
            if time.monotonic() - self._surveyed > FRESH:
                self._rows = await run_in_threadpool(self._tabulate, await self._other_workers())
                self._surveyed = time.monotonic()
        return self._rows

    async def fleet(self) -> Fleet:
        workers = [self.service.health(), *(each.health for each in await self._other_workers())]
        partitions = self.service.site.settings.partitions or 1
        served = {partition for each in workers if each.journal == "writable" for partition in each.partitions}
        if len(served) == partitions:
            trouble = "falling behind" if any(each.overloaded for each in workers) else None
        elif served:
            trouble = f"{partitions - len(served)} of {partitions} partitions are not served"
        else:
            trouble = "broker unreachable" if workers[0].journal == "writable" else "ink cannot be stored"
        return Fleet(trouble, partitions, sorted(workers, key=lambda each: each.worker))

    async def session(self, pen: str, name: str) -> tuple[int, PenRow | None, list[Rival]]:
        """How many strokes have arrived, and the verdict as it stands, which is more than MQTT tells."""
        core, others = self.service.core, await self._other_workers()
        own = core.intake.sessions.get((pen, name))
        known = [*(glance for each in others for glance in each.sessions), *core.recorder.ended.recent(time.time())]
        known += [survey.glance_at(own)] if own and not own.at_rest else []
        glance = next((each for each in reversed(known) if (each.pen, each.session) == (pen, name)), None)
        if not glance:
            return own.arrivals.next if own else 0, None, []
        watches = {key: state for each in others for key, state in each.watches.items()}
        row, names = self._row(glance, watches | dict(survey.watch_states(core.intake))), self.directory.names
        rivals = [Rival(names[it.writer], it.score, it.probability) for it in glance.candidates if it.writer in names]
        return glance.next, row, rivals

    async def _other_workers(self) -> list[WorkerStatus]:
        service = self.service
        if service.site.store.shared and time.monotonic() - self._asked > FRESH / 2:
            self._asked, journal = time.monotonic(), service.site.store.journal
            try:
                self._others = await run_in_threadpool(survey.shared_by_others, journal, service.name, time.time())
            except STORE_FAULTS:  # this worker's own health tells of it
                self._others = []
        return self._others

    def _tabulate(self, others: list[WorkerStatus]) -> dict[str, PenRow]:
        surveys = [*others, self.service.survey()]
        watches = {key: state for each in surveys for key, state in each.watches.items()}
        glances = sorted((it for each in surveys for it in each.sessions), key=lambda it: (not it.final, it.active_at))
        return {pen: self._row(glance, watches) for pen, glance in {each.pen: each for each in glances}.items()}

    def _row(self, glance: SessionStatus, watches: dict[int, tuple[WatchState, int]]) -> PenRow:
        directory, pen = self.directory, glance.pen
        if (assignment := self._assignment(pen)) and (watched := directory.watches.get(assignment.watch)):
            seat, characters = ("exempt", 0) if assignment.exempt else watches.get(assignment.watch, ("watched", 0))
            name, shown = directory.names.get(watched.writer), seat if watched.sitting else "enrolling"
            return PenRow(pen, glance.session, shown, name, characters, glance.problem, watched.sitting)
        name = directory.names.get(glance.writer or 0)
        state = glance.state if glance.state and (name or glance.state == "unknown") else "insufficient"
        return PenRow(pen, glance.session, state, name, glance.characters, glance.problem, final=glance.final)

    def _assignment(self, pen: str) -> PenAssignment | None:
        return next((each for each in self.directory.pen_assignments.get(pen, ()) if each.until == inf), None)
