"""The event loop's part: the connection, the beat of commits, and the threads that do the work."""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import aiomqtt
import paho.mqtt.client as paho
import sqlalchemy as sql

from wid_stream.daemon.core import Core, Received, Stored
from wid_stream.daemon.intake import Moment
from wid_stream.daemon.link import Link, connected
from wid_stream.errors import UserError
from wid_stream.store.journal import Mail
from wid_stream.store.site import Site
from wid_stream.wire import LARGEST_MESSAGE

log = logging.getLogger(__name__)
Result = TypeVar("Result")

BEAT, FOLLOW_EVERY, RETRY = 0.04, 0.25, 0.5  # seconds
BUSY = 128  # messages in one commit: half of a broker's usual window, so the next commit must not wait
MOST_INBOX_BYTES, MOST_INBOX_MESSAGES = 128 * 2**20, 50_000
MOST_SENT = 20_000  # well within the 65,535 ids that MQTT has for messages in flight
# A broker that dies may not have passed on what it just acknowledged, so mail is kept a little longer.
KEEP_SENT = 3.0
DISK_FAULTS = (sql.exc.DBAPIError, sqlite3.Error, OSError, UserError)


class Delivery(NamedTuple):
    link: Link
    mid: int
    qos: int
    received: Received | None


class Service:
    def __init__(self, site: Site) -> None:
        self.site, self.clock = site, 0.0
        self.core = Core(site, self.now())
        self.link: Link | None = None
        self.disk_fault: str | None = None
        self.listeners: list[Callable[[str, bytes], None]] = []  # each hears all mail, as it is first published
        self._inbox: list[Delivery] = []
        self._inbox_bytes = 0
        self._unsent: deque[Mail] = deque(self.core.journal.unsent())
        self._sent: deque[tuple[Mail, paho.MQTTMessageInfo, float]] = deque()
        self._wake_analyst = asyncio.Event()

    def now(self) -> Moment:
        return Moment(time.time(), self.clock)

    def health(self) -> dict[str, Any]:
        return {
            "healthy": self.link is not None and self.disk_fault is None,
            "broker": "connected" if self.link else "unreachable",
            "journal": self.disk_fault or "writable",
            "overloaded": self.core.overloaded,
            "sessions": len(self.core.intake.sessions),
            "counts": dict(self.core.intake.counts),
        }

    async def run(self) -> None:
        """Until it is cancelled."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._stay_connected())
                tasks.create_task(self._keep_storing())
                tasks.create_task(self._keep_analysing())
                tasks.create_task(self._repeat(lambda: self.core.follow(self.now())))
                tasks.create_task(self._repeat(self.core.rebuild))
        finally:
            if not self.disk_fault:
                self.core.delivered(mail.id for mail, info, _ in self._sent if _confirmed(info))
                self.core.store([], self.now())

    async def _stay_connected(self) -> None:
        host, port = self.site.settings.broker_address
        pause = 0.0
        while True:
            try:
                async with connected(self.site.settings, f"wid-{self.site.store.id}", self._receive) as self.link:
                    log.info("online at %s:%d", host, port)
                    pause = 0.0
                    await self.link.lost()
            except aiomqtt.MqttError as error:
                if asyncio.current_task().cancelling():  # type: ignore[union-attr]
                    raise asyncio.CancelledError from None
                if not pause:
                    log.warning("no connection to the broker at %s:%d (%s); trying again", host, port, error)
            finally:
                self.link = None
            self._unsent.extendleft(mail for mail, _, _ in reversed(self._sent))
            self._sent.clear()
            await asyncio.sleep(pause := min(2 * pause + 0.2, 3))

    def _receive(self, link: Link, message: paho.MQTTMessage) -> None:
        payload: bytes | None = bytes(message.payload[: LARGEST_MESSAGE + 1])  # enough to see that it is too large
        if len(self._inbox) >= MOST_INBOX_MESSAGES and not message.qos:
            self.core.intake.counts["overloaded"] += 1
            return
        if self._inbox_bytes > MOST_INBOX_BYTES or len(self._inbox) >= MOST_INBOX_MESSAGES:
            payload = None
        self._inbox_bytes += len(payload or b"")
        received = None if message.retain else Received(message.topic, payload)
        self._inbox.append(Delivery(link, message.mid, message.qos, received))

    async def _keep_storing(self) -> None:
        last = time.monotonic()
        while True:
            batch: list[Delivery] = []
            if self.core.overloaded:  # unacknowledged messages fill the broker's window, which slows it down
                self.core.intake.counts["slowed"] += 1
            else:
                batch, self._inbox, self._inbox_bytes = self._inbox, [], 0
                self.clock += min(time.monotonic() - last, 1.0) if self.link else 0
            last = time.monotonic()
            stored = await self._store([each.received for each in batch if each.received])
            for each in batch:
                if each.link is self.link or self.link is None:
                    each.link.ack(each.mid, each.qos)
            self._publish(stored)
            if self.core.has_work:
                self._wake_analyst.set()
            await asyncio.sleep(0.002 if len(batch) >= BUSY else max(BEAT - (time.monotonic() - last), 0.002))

    async def _store(self, messages: list[Received]) -> Stored:
        unread = deque(messages)

        def remaining() -> Iterator[Received]:
            while unread:  # one that meets a fault is tried again
                yield unread[0]
                unread.popleft()

        while True:
            try:
                stored = await _in_thread(lambda: self.core.store(remaining(), self.now()))
            except DISK_FAULTS as error:
                if not self.disk_fault:
                    log.error("the journal cannot be written, so nothing is acknowledged: %s", _cause(error))
                self.disk_fault = _cause(error)
                await asyncio.sleep(RETRY)
                continue
            if self.disk_fault:
                log.info("the journal can be written again")
            self.disk_fault = None
            return stored

    def _publish(self, stored: Stored) -> None:
        self._unsent += stored.mail
        for mail in stored.mail if self.listeners else ():
            for listener in self.listeners:
                listener(mail.topic, self.core.render(mail))
        if not (link := self.link):
            return
        for topic, payload in stored.replies:
            link.send(topic, payload, qos=0)
        now = time.monotonic()
        while self._unsent and len(self._sent) < MOST_SENT:
            mail = self._unsent.popleft()
            self._sent.append((mail, link.send(mail.topic, self.core.render(mail), qos=1), now))
        while self._sent and self._sent[0][2] < now - KEEP_SENT and _confirmed(self._sent[0][1]):
            self.core.delivered([self._sent.popleft()[0].id])

    async def _keep_analysing(self) -> None:
        while True:
            await self._wake_analyst.wait()
            self._wake_analyst.clear()
            while self.core.has_work and not self.disk_fault:
                await _in_thread(self.core.analyse)

    async def _repeat(self, chore: Callable[[], None]) -> None:
        failing = False
        while True:
            await asyncio.sleep(FOLLOW_EVERY)
            try:
                await _in_thread(chore)
                failing = False
            except DISK_FAULTS as error:
                if not failing:
                    log.warning("cannot keep up with the store: %s", _cause(error))
                failing = True


async def _in_thread(work: Callable[[], Result]) -> Result:
    """On cancellation the work is finished first, so that nothing is left half done behind the stop."""
    future = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.wait([future])
        raise


def _confirmed(info: paho.MQTTMessageInfo) -> bool:
    return info.rc == paho.MQTT_ERR_SUCCESS and info.is_published()


def _cause(error: BaseException) -> str:
    return str(getattr(error, "orig", error))
