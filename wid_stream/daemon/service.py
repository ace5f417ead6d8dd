"""The event loop's part: the sockets, the beat of commits, and the threads that do the work."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial

from prometheus_client import generate_latest

from wid_stream.daemon.clock import Moment
from wid_stream.daemon.connections import Connections
from wid_stream.daemon.core import Core
from wid_stream.daemon.faults import STORE_FAULTS
from wid_stream.daemon.inbox import Batch, Inbox
from wid_stream.daemon.journal_writer import Committed
from wid_stream.daemon.link import Link
from wid_stream.daemon.listeners import Listener, Listeners
from wid_stream.daemon.notify import Supervisor
from wid_stream.daemon.outbox import OutboxSender
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.daemon.rivals import RIVAL, RivalCheck
from wid_stream.daemon.status import Health, WorkerStatus
from wid_stream.db.claims import ClaimsLost, ConfigMismatch
from wid_stream.db.database import cause_of
from wid_stream.errors import UserError
from wid_stream.site import Site
from wid_stream.wire import Topics, partition_of

log = logging.getLogger(__name__)

# All in seconds. A beat is one reading of the sockets, and one commit.
BEAT, SHORTEST_BEAT = 0.09, 0.005
CHORE_EVERY, RETRY, SURVEY_EVERY = 0.25, 0.5, 1.0
LONGEST_BEAT = 1.0  # that counts in full toward time-outs
STUCK = 60.0
THREADS = ("journal", "analysis", "claims", "registry", "galleries", "upkeep")


class Service:
    """A running daemon, which is the console's `DaemonPort`. Make it on the event loop.

    `name` tells a worker from the others in its fleet.
    """

    def __init__(self, site: Site, name: str) -> None:
        self.site, self.name = site, name
        self.cut_off: set[str] = set()
        self._clock, self._topics = 0.0, Topics(site.settings.prefix)
        self._core = Core(site, self._now())
        self._connections = Connections(site, name, lambda: self._core.writer.claims.confirm())
        self._listeners, self._supervisor = Listeners(self._topics), Supervisor()
        self._rivals = RivalCheck(site.settings)
        self._inbox, self._outbox = Inbox(self._topics), OutboxSender(self._topics, self._listeners.tell)
        self._threads = {thread: ThreadPoolExecutor(1, thread) for thread in THREADS}
        self._faults: dict[str, str] = {}  # by the thread that the store has failed
        self._last_beat = self._last_survey = time.monotonic()
        self._analyst_has_work, self._verdict_is_waiting = asyncio.Event(), asyncio.Event()
        self._add_gauges()

    @property
    def view(self) -> RegistryView:
        return self._core.view

    @property
    def status(self) -> WorkerStatus:
        return WorkerStatus(self._health(), self._core.writer.status)

    def submit_ink(self, pen: str, payload: bytes) -> None:
        if self._is_local(pen):
            self._inbox.add(self._partition_of(pen), pen, payload)
        elif link := self._connections.publisher:
            link.send(self._topics.pen(pen, "ink/json"), payload, qos=1)

    def listen(self, pen: str, listener: Listener) -> AbstractContextManager[None]:
        return self._listeners.listening(pen, listener)

    def metrics_text(self) -> bytes:
        return generate_latest(self._core.metrics.registry)

    async def run(self) -> None:
        """Serve until cancelled."""
        core = self._core
        try:
            await self._rivals.refuse_to_be_second()
            self._supervisor.tell("READY=1")
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_committing())
                tasks.create_task(self._keep_analysing())
                tasks.create_task(self._repeat("claims", core.review_claims))
                tasks.create_task(self._repeat("registry", core.follower.follow))
                tasks.create_task(self._repeat("galleries", core.rebuild))
                tasks.create_task(self._keep_tidying())
                tasks.create_task(self._rivals.keep_checking(self._status_link))
        except* ConfigMismatch as mismatches:
            raise UserError(str(mismatches.exceptions[0])) from None
        finally:
            self._supervisor.tell("STOPPING=1")
            await self._connections.close()
            for thread in self._threads.values():
                thread.shutdown()
            core.writer.delivered += self._outbox.acknowledged()
            core.stop(self._now())

    def _now(self) -> Moment:
        return Moment(time.time(), self._clock, time.monotonic())

    def _partition_of(self, pen: str) -> int:
        return partition_of(pen, self.site.settings.partitions or 1)

    def _is_local(self, pen: str) -> bool:
        return self._partition_of(pen) in self._core.writer.status.partitions

    def _status_link(self) -> Link | None:
        return next((link for link in self._connections.links if link.role.partition == 0), None)

    def _health(self) -> Health:
        writer, connections = self._core.writer, self._connections
        fault = self._faults.get("journal") or (None if writer.claims.joined else "the database has not been reached")
        trouble = None
        if fault:
            trouble = f"ink cannot be stored: {fault}"
        elif not connections.connected and self.site.store.shared and not writer.claims.quota:
            trouble = "it stands by, while another daemon serves the pens"
        elif not connections.connected:
            trouble = connections.trouble or "the broker has not been reached"
        warnings = [RIVAL] if self._rivals.found else []
        warnings += writer.status.warnings
        warnings += [f"{name} waits for the store: {why}" for name, why in self._faults.items() if name != "journal"]
        return Health(
            worker=self.name,
            alive=time.monotonic() - self._last_beat < STUCK,
            ready=trouble is None,
            broker="connected" if connections.connected else "not connected",
            journal=fault or "writable",
            overloaded=self._core.analyst.overloaded,
            sessions=len(writer.status.sessions),
            partitions=sorted(link.role.partition for link in connections.links if link.role.partition is not None),
            trouble=trouble,
            warnings=warnings,
            drift=writer.status.drift,
        )

    def _add_gauges(self) -> None:
        gauge = self._core.metrics.gauge
        gauge("ready", "1 if ink can be taken", lambda: self._health().ready)
        gauge("warnings", "Things that are wrong, which /ready lists", lambda: len(self._health().warnings))
        gauge("partitions", "Partitions served", lambda: len(self._health().partitions))
        gauge("sessions", "Open sessions", lambda: self._health().sessions)
        gauge("backlog_points", "Points of ink that wait for the analysis", lambda: self._core.analyst.backlog)
        gauge("outbox", "Messages that the broker may not have passed on yet", lambda: len(self._outbox))

    async def _keep_committing(self) -> None:
        beat = BEAT
        while True:
            elapsed, batch = self._beat(), Batch()
            if self._core.analyst.overloaded:  # unacknowledged messages fill the broker's window, which slows it down
                self._core.metrics.slowed.inc()
            else:
                batch = self._inbox.take(self._core.writer.status.partitions)
                if self._connections.connected:
                    self._clock += min(elapsed, LONGEST_BEAT)
            await self._commit(batch)
            if any(link.window_was_full for link in self._connections.links):
                beat = max(beat / 2, SHORTEST_BEAT)
            else:
                beat = min(beat * 1.2, BEAT)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._last_beat + beat - time.monotonic()):
                    await self._verdict_is_waiting.wait()
            if self._verdict_is_waiting.is_set():  # it need not wait for the next beat
                await self._commit(Batch())
            await asyncio.sleep(max(self._last_beat + beat - time.monotonic(), SHORTEST_BEAT / 2))

    def _beat(self) -> float:
        """Show a sign of life, and read from the broker. Returns the time since the last beat."""
        before, self._last_beat = self._last_beat, time.monotonic()
        self._supervisor.still_alive()
        for link in self._connections.links:
            if link.role.partition is None:
                self._listeners.hear(link.read(), self.view.directory)
            else:
                self._inbox.fill(link, self._rivals.without_answers(link.read()))
        if self._inbox.dropped:
            self._core.metrics.refusals.labels("overloaded").inc(self._inbox.dropped)
            self._inbox.dropped = 0
        return self._last_beat - before

    async def _commit(self, batch: Batch) -> None:
        self._verdict_is_waiting.clear()
        writer = self._core.writer
        writer.incoming += batch.messages
        try:
            committed = await self._step_until_it_works()
        except ClaimsLost as error:
            log.error("lost the database, and with it this worker's partitions: %s", error)
            await self._in_thread("journal", self._core.rejoin)
            self._inbox, self._outbox = Inbox(self._topics), OutboxSender(self._topics, self._listeners.tell)
            self._faults.pop("journal", None)
        else:
            batch.acknowledge()
            link = self._connections.publisher
            writer.delivered += self._outbox.publish(committed, link, self.view, time.monotonic())
        self._connections.serve(self._core.writer.status.partitions)
        if self.site.settings.partitions:
            self._listeners.follow_remote_pens(self._connections.publisher, self._is_local)
        if self._core.analyst.has_work:
            self._analyst_has_work.set()

    async def _step_until_it_works(self) -> Committed:
        writer = self._core.writer
        while True:
            health = None
            if self.site.store.shared and writer.claims.joined and self._last_beat - self._last_survey >= SURVEY_EVERY:
                self._last_survey, health = self._last_beat, self._health()
            try:
                committed = await self._in_thread("journal", partial(writer.step, self._now(), health))
            except ClaimsLost:
                raise
            except STORE_FAULTS as error:
                if "journal" not in self._faults:
                    log.error("the journal cannot be written, so nothing is acknowledged: %s", cause_of(error))
                self._faults["journal"] = cause_of(error)
                await asyncio.sleep(RETRY)
                self._beat()
            else:
                if self._faults.pop("journal", None):
                    log.info("the journal can be written again")
                return committed

    async def _keep_analysing(self) -> None:
        analyst = self._core.analyst
        while True:
            await self._analyst_has_work.wait()
            self._analyst_has_work.clear()
            while analyst.has_work and "journal" not in self._faults:
                if await self._try("analysis", analyst.run_round):
                    self._verdict_is_waiting.set()
                if "analysis" in self._faults:
                    await asyncio.sleep(RETRY)

    async def _keep_tidying(self) -> None:
        while True:
            await asyncio.sleep(CHORE_EVERY)
            await self._try("upkeep", partial(self._core.tidy, self._now(), frozenset(self.cut_off)))

    async def _repeat(self, thread: str, chore: Callable[[], None]) -> None:
        while True:
            await asyncio.sleep(CHORE_EVERY)
            await self._try(thread, chore)

    async def _try[Result](self, thread: str, work: Callable[[], Result]) -> Result | None:
        """Run work that will be tried again if the store fails it. Until then, that shows in the health."""
        try:
            result = await self._in_thread(thread, work)
        except STORE_FAULTS as error:
            if thread not in self._faults:
                log.warning("%s waits for the store: %s", thread, cause_of(error))
            self._faults[thread] = cause_of(error)
            return None
        self._faults.pop(thread, None)
        return result

    async def _in_thread[Result](self, thread: str, work: Callable[[], Result]) -> Result:
        """On cancellation the work is finished first, so that nothing is left half done behind the stop."""
        future = asyncio.get_running_loop().run_in_executor(self._threads[thread], work)
        try:
            return await asyncio.shield(future)
        except asyncio.CancelledError:
            await asyncio.wait([future])
            raise
