"""Pens that write over a WebSocket: the console's pad, and apps that use the JavaScript pen."""

import asyncio
import re
import time
from collections import defaultdict
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from wid_stream.console.guard import BAD_TOKEN, MALFORMED, UNAVAILABLE, dismiss
from wid_stream.console.tokens import Permit, Revocations, permit_for
from wid_stream.daemon.outbox import pens_copy
from wid_stream.daemon.port import DaemonPort
from wid_stream.db import feed
from wid_stream.db.database import DATABASE_ERRORS
from wid_stream.db.evidence import read_evidence
from wid_stream.db.store import Store
from wid_stream.engine import reports
from wid_stream.wire import TOPIC_ID

HELLO_WITHIN, STATUS_EVERY, FLUSH_WITHIN, FLUSH_STEP = 10.0, 2.0, 8.0, 0.05  # seconds
MOST_UNSENT = 2000  # messages for a pen that does not read them
WEB_SESSION = re.compile(r"([0-9a-f]{8})\.")  # the JavaScript pen begins a session's name with its device's


class Hello(msgspec.Struct):
    """A pen's first message. It will be sent the verdicts so far on `sessions`."""

    pen: Annotated[str, msgspec.Meta(pattern=rf"\A{TOPIC_ID.pattern}\Z")]
    token: str
    device: str = ""
    sessions: Annotated[list[str], msgspec.Meta(max_length=64)] = []


class FromPen(msgspec.Struct):
    """Any later message: ink as for MQTT, or the answer to `flush`."""

    ink: msgspec.Raw = msgspec.Raw()
    flushed: bool = False


class Dismissal(Exception):
    """Ends a connection, with the close code and the reason as its arguments."""


_FROM_PEN = msgspec.json.Decoder(FromPen)


class WebPens:
    """The pens that are connected to this worker."""

    def __init__(self, port: DaemonPort, store: Store, revocations: Revocations) -> None:
        self.port, self.store, self.revocations = port, store, revocations
        self.connected: dict[str, set[WebPen]] = defaultdict(set)
        self._finished: set[tuple[str, str]] = set()  # enrolling pens and devices that left with nothing waiting
        self._enrolling_devices: dict[tuple[int, str], str] = {}  # by watch and pen: a hall may replace a pen

    async def serve(self, socket: WebSocket) -> None:
        """One connection, from its handshake to its end."""
        await socket.accept()
        try:
            await self._converse(socket)
        except* WebSocketDisconnect:
            pass
        except* Dismissal as dismissals:
            await dismiss(socket, *dismissals.exceptions[0].args)
        except* msgspec.DecodeError, RecursionError, TimeoutError:
            await dismiss(socket, MALFORMED, "send JSON: first the pen and its token, and then ink")
        except* DATABASE_ERRORS:
            await dismiss(socket, UNAVAILABLE, "the store cannot be used")

    async def collect_ink(self, pen: str) -> str | None:
        """Wait for the ink that an enrolling pen still holds. Returns a warning if some may be missing."""
        watch = self.enrollment_on(pen)
        device = watch and await self.enrolling_device(watch, pen)
        if not device:
            return None
        asked: set[WebPen] = set()
        for _ in range(round(FLUSH_WITHIN / FLUSH_STEP)):
            own = {each for each in self.connected.get(pen, ()) if each.device == device}
            for each in own - asked:  # it may connect anew meanwhile
                each.ask_to_flush()
            asked |= own
            if (pen, device) in self._finished or (own and all(each.flushed for each in own)):
                return None
            await asyncio.sleep(FLUSH_STEP)
        return (
            f"The pen {pen} could not be reached, so some of what was written on it may be missing from this profile."
        )

    def enrollment_on(self, pen: str) -> int | None:
        """The watch of the pen's live enrollment, until that is confirmed or discarded."""
        assignments = self.port.view.directory.pen_assignments.get(pen, ())
        latest = max((each for each in assignments if not each.sitting), key=lambda each: each.since, default=None)
        return latest.watch if latest else None

    async def enrolling_device(self, watch: int, pen: str, writing: str | None = None) -> str | None:
        """The device that wrote first for an enrollment. If none has yet, it is the one that is `writing` now."""
        if (watch, pen) not in self._enrolling_devices:
            stored = await run_in_threadpool(read_evidence, self.store.journal, watch, 0, 2)
            sessions = [each.session for each in stored if each.pen == pen]
            begun = next((found[1] for session in sessions if (found := WEB_SESSION.match(session))), None)
            if device := begun or writing:
                watches = self.port.view.directory.watches
                self._enrolling_devices = {key: it for key, it in self._enrolling_devices.items() if key[0] in watches}
                self._enrolling_devices.setdefault((watch, pen), device)
        return self._enrolling_devices.get((watch, pen))

    async def _converse(self, socket: WebSocket) -> None:
        hello = msgspec.json.decode(await asyncio.wait_for(_receive(socket), HELLO_WITHIN), type=Hello)
        if not (permit := await run_in_threadpool(permit_for, self.store, hello.token, hello.pen)):
            raise Dismissal(BAD_TOKEN, "the token is not in force, or is for another pen")
        pen, stored = WebPen(self, socket, hello, permit), False
        self._arrive(pen)
        try:
            await pen.run(hello.sessions)
        except* WebSocketDisconnect as ends:
            stored = getattr(ends.exceptions[0], "reason", "") == "stored"
        finally:
            self._depart(pen, stored)

    def _arrive(self, pen: WebPen) -> None:
        self.connected[pen.id].add(pen)
        self._finished.discard((pen.id, pen.device))
        self.port.cut_off.discard(pen.id)

    def _depart(self, pen: WebPen, stored: bool) -> None:
        self.connected[pen.id].discard(pen)
        if self.enrollment_on(pen.id) and all(each.device != pen.device for each in self.connected[pen.id]):
            if stored:
                self._finished.add((pen.id, pen.device))
            else:
                self.port.cut_off.add(pen.id)
        if not self.connected[pen.id]:
            del self.connected[pen.id]


class WebPen:
    """One pen's connection, once it has shown its token."""

    def __init__(self, pens: WebPens, socket: WebSocket, hello: Hello, permit: Permit) -> None:
        self.id, self.device = hello.pen, hello.device
        self._pens, self._socket, self._permit = pens, socket, permit
        self._unsent: asyncio.Queue[str] = asyncio.Queue(MOST_UNSENT)
        self.flushed = False

    async def run(self, sessions: list[str]) -> None:
        """Until the pen leaves or is dismissed, which raises."""
        with self._pens.port.listen(self.id, self._pass_on):
            await self._send_earlier_verdicts(sessions)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_sending())
                tasks.create_task(self._keep_reporting())
                await self._keep_receiving()

    def ask_to_flush(self) -> None:
        """`flushed` becomes true once the pen says that all of its ink is stored."""
        self.flushed = False
        self._pass_on("flush", b"true")

    def _pass_on(self, kind: str, payload: bytes) -> None:
        # A pen that has stopped reading times out. It then resends, and is sent its verdicts again.
        with suppress(asyncio.QueueFull):
            self._unsent.put_nowait(_message(kind, payload))

    async def _send_earlier_verdicts(self, sessions: list[str]) -> None:
        verdicts = await run_in_threadpool(feed.verdicts_on, self._pens.store.journal, self.id, sessions)
        for verdict in verdicts:
            directory = self._pens.port.view.directory
            if own := pens_copy(reports.named(verdict, directory.names), directory):
                await self._socket.send_text(_message("verdict", own))

    async def _keep_sending(self) -> None:
        while True:
            await self._socket.send_text(await self._unsent.get())

    async def _keep_reporting(self) -> None:
        while True:
            left = self._permit.expires_at - time.time()
            if left <= 0 or await self._pens.revocations.covers(self._permit.token_id):
                raise Dismissal(BAD_TOKEN, "the token has run out, or was revoked")
            trouble = self._pens.port.status.health.trouble or await self._other_device_enrolling(writing=False)
            status: dict[str, Any] = {"now": time.time() * 1000, "trouble": trouble}
            self._pass_on("status", msgspec.json.encode(status))
            await asyncio.sleep(min(STATUS_EVERY, left))

    async def _keep_receiving(self) -> None:
        while True:
            message = _FROM_PEN.decode(await _receive(self._socket))
            self.flushed |= message.flushed
            # Ink that is not submitted is not acknowledged, and so stays with the pen.
            if message.ink and not await self._other_device_enrolling(writing=True):
                self._pens.port.submit_ink(self.id, bytes(message.ink))

    async def _other_device_enrolling(self, writing: bool) -> str | None:
        """Says so if another device with this pen's id is writing for an enrollment, which must hold one hand."""
        if not (watch := self._pens.enrollment_on(self.id)):
            return None
        first = await self._pens.enrolling_device(watch, self.id, self.device if writing else None)
        return "another device is enrolling someone on this pen" if first not in (None, self.device) else None


def _message(kind: str, payload: bytes) -> str:
    return f'{{"{kind}":{payload.decode()}}}'


async def _receive(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"], message.get("reason"))
    content: str | bytes = message.get("text") or message.get("bytes") or ""
    return content
