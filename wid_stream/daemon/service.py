"""The event loop's part: the beat of commits, and the threads that do the work."""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import sqlalchemy as sql

from wid_stream.daemon import status as survey
from wid_stream.daemon.connections import Connections
from wid_stream.daemon.core import Core, Received, Stored
from wid_stream.daemon.inbox import Inbox
from wid_stream.daemon.intake import Moment
from wid_stream.daemon.notify import Supervisor
from wid_stream.daemon.outbox import OutboxSender
from wid_stream.db.claims import ClaimsLost, ConfigMismatch
from wid_stream.db.database import cause_of
from wid_stream.errors import UserError
from wid_stream.site import Site

log = logging.getLogger(__name__)
Result = TypeVar("Result")

BEAT, SHORTEST_BEAT, FOLLOW_EVERY, RETRY, SURVEY_EVERY, STUCK = 0.09, 0.005, 0.25, 0.5, 1.0, 60.0  # seconds
BUSY = 220  # messages awaiting our ack on one link: near a broker's usual window, so the beat must quicken
STORE_FAULTS = (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error, OSError, UserError)


class Service:
    """Make it on the running event loop. `name` tells a worker from the others in its fleet."""

    def __init__(self, site: Site, name: str) -> None:
        self.site, self.name, self.clock = site, name, 0.0
        self.core = Core(site, self.now())
        self.connections = Connections(site, name, lambda: self.core.claims.confirm())
        self._outbox, self._inbox, self._supervisor = OutboxSender(self.core), Inbox(), Supervisor()
        self._threads = ThreadPoolExecutor(6)  # one for each loop, so that no slow connect can starve them
        self._fault: str | None = None
        self._beaten = self._surveyed = time.monotonic()
        self._wake_analyst, self._concluded = asyncio.Event(), asyncio.Event()
        gauge = self.core.metrics.gauge
        gauge("ready", "1 if ink can be taken", lambda: self.health().ready)
        gauge("partitions", "Partitions served", lambda: len(self.health().partitions))
        gauge("sessions", "Open sessions", lambda: len(self.core.intake.sessions))
        gauge("backlog_points", "Points of ink that wait for the analysis", lambda: self.core.analyst.backlog)
        gauge("outbox", "Messages that the broker may not have passed on yet", lambda: len(self._outbox))

    def now(self) -> Moment:
        return Moment(time.time(), self.clock)

    def health(self) -> survey.Health:
        fault = self._fault or (None if self.core.claims.joined else "the database has not been reached")
        return survey.Health(
            worker=self.name,
            alive=time.monotonic() - self._beaten < STUCK,
            ready=self.connections.connected and fault is None,
            broker="connected" if self.connections.connected else "not connected",
            journal=fault or "writable",
            overloaded=self.core.overloaded,
            sessions=len(self.core.intake.sessions),
            partitions=sorted(
                link.role.partition for link in self.connections.links if link.role.partition is not None
            ),
        )

    def survey(self) -> survey.WorkerStatus:
        return survey.take_survey(self.core.intake, self.core.recorder.ended, self.health(), time.time())

    async def run(self) -> None:
        """Until it is cancelled."""
        self._supervisor.tell("READY=1")
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_storing())
                tasks.create_task(self._keep_analysing())
                tasks.create_task(self._repeat(lambda: self.core.claims.review()))
                tasks.create_task(self._repeat(self.core.follow))
                tasks.create_task(self._repeat(self.core.rebuild))
                tasks.create_task(self._repeat(lambda: self.core.tidy(self.now())))
        except* ConfigMismatch as mismatches:
            raise UserError(str(mismatches.exceptions[0])) from None
        finally:
            self._supervisor.tell("STOPPING=1")
            await self.connections.close()
            self._outbox.finish()
            with suppress(*STORE_FAULTS):  # all that was acknowledged is stored, and the next start does the rest
                self.core.commit(self.now())
            self.core.claims.close()
            self._threads.shutdown()

    async def _keep_storing(self) -> None:
        beat = BEAT
        while True:
            elapsed, batch = self._beat(), Inbox()
            if self.core.overloaded:  # unacknowledged messages fill the broker's window, which slows it down
                self.core.metrics.slowed.inc()
            else:
                batch, self._inbox = self._inbox, batch
                self.clock += min(elapsed, 1.0) if self.connections.connected else 0
            await self._commit(batch)
            busy = any(len(numbers) >= BUSY for numbers in batch.owed.values())
            beat = max(beat / 2, SHORTEST_BEAT) if busy else min(beat * 1.2, BEAT)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._beaten + beat - time.monotonic()):
                    await self._concluded.wait()
            if self._concluded.is_set():  # a verdict need not wait for the next beat
                await self._commit(Inbox())
            await asyncio.sleep(max(self._beaten + beat - time.monotonic(), SHORTEST_BEAT / 2))

    async def _commit(self, batch: Inbox) -> None:
        self._concluded.clear()
        batch.keep(self.core.intake.partitions)
        if stored := await self._store(batch.received()):
            batch.acknowledge()
            self._outbox.publish(stored, self.connections.publisher)
        self.connections.serve(self.core.intake.partitions)
        if self.core.has_work:
            self._wake_analyst.set()

    def _beat(self) -> float:
        """Show a sign of life, and read from the broker. Returns the time since the last beat."""
        before, self._beaten = self._beaten, time.monotonic()
        self._supervisor.still_alive()
        if dropped := sum(map(self._inbox.fill, self.connections.links)):
            self.core.metrics.refusals.labels("overloaded").inc(dropped)
        return self._beaten - before

    async def _store(self, messages: list[Received]) -> Stored | None:
        """None if the messages are no longer ours to store."""
        unread = deque(messages)

        def remaining() -> Iterator[Received]:
            while unread:  # one that meets a fault is tried again
                yield unread[0]
                unread.popleft()

        def store() -> Stored:
            if self.site.store.shared and self.core.claims.joined and self._beaten - self._surveyed >= SURVEY_EVERY:
                self._surveyed = self._beaten
                survey.share(self.core.intake, self.survey(), time.time())
            return self.core.store(remaining(), self.now())

        while True:
            try:
                stored = await self._in_thread(store)
            except ClaimsLost as error:
                log.error("lost the database, and with it this worker's partitions: %s", error)
                self.core.start_afresh()
                self._outbox, self._inbox, self._fault = OutboxSender(self.core), Inbox(), None
                return None
            except STORE_FAULTS as error:
                if not self._fault:
                    log.error("the journal cannot be written, so nothing is acknowledged: %s", cause_of(error))
                self._fault = cause_of(error)
                await asyncio.sleep(RETRY)
                self._beat()
                continue
            if self._fault:
                log.info("the journal can be written again")
            self._fault = None
            return stored

    async def _keep_analysing(self) -> None:
        while True:
            await self._wake_analyst.wait()
            self._wake_analyst.clear()
            while self.core.has_work and not self._fault:
                try:
                    if await self._in_thread(self.core.analyse):
                        self._concluded.set()
                except STORE_FAULTS as error:
                    log.warning("the analysis waits for the store: %s", cause_of(error))
                    await asyncio.sleep(RETRY)

    async def _repeat(self, chore: Callable[[], None]) -> None:
        failing = False
        while True:
            await asyncio.sleep(FOLLOW_EVERY)
            try:
                await self._in_thread(chore)
                failing = False
            except STORE_FAULTS as error:
                if not failing:
                    log.warning("cannot keep up with the store: %s", cause_of(error))
                failing = True

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        """On cancellation the work is finished first, so that nothing is left half done behind the stop."""
        future = asyncio.get_running_loop().run_in_executor(self._threads, work)
        try:
            return await asyncio.shield(future)
        except asyncio.CancelledError:
            await asyncio.wait([future])
            raise
