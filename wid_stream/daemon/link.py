"""The daemon's MQTT connection, on paho. Use each link from one thread only.

The broker's ack for a message waits until that message is on disk, and the socket is read once a beat, not once a
message.
"""

import asyncio
import io
import logging
import socket
import struct
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from itertools import cycle
from typing import NamedTuple

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from wid_stream.client.access import Access
from wid_stream.client.trouble import explain
from wid_stream.db.claims import ClaimsLost
from wid_stream.errors import UserError

log = logging.getLogger(__name__)

KEEPALIVE, PATIENCE = 15, 4  # seconds
CHUNK, MOST_AT_ONCE = 2**18, 5000  # bytes, and messages
# A broker's window is how many messages it lets await our ack. MQTT 3.1.1 does not announce it.
SMALLEST_WINDOW, AMPLE_WINDOW = 10, 220
PRIVATE_NAMES = ("_sock_recv", "_handle_on_message", "_packet_queue")


class LinkError(Exception):
    """The connection could not be made, or has ended. `rc` is the broker's reason, or ours."""

    def __init__(self, rc: object) -> None:
        super().__init__(str(rc))
        self.rc = rc


class Role(NamedTuple):
    """What a connection is for. On `status` it says `online` once it is subscribed, and `offline` as it goes."""

    partition: int | None
    identifier: str
    subscriptions: Sequence[str]
    status: str | None
    durable: bool  # whether the broker keeps its messages while it is away


def check_paho() -> None:
    """Refuse a paho that lacks a private method which `_BatchingClient` relies on."""
    if missing := [name for name in PRIVATE_NAMES if not hasattr(paho.Client, name)]:
        raise UserError(f"this release of paho-mqtt has no {', '.join(missing)}; install wid-stream again to mend that")


class _BatchingClient(paho.Client):
    """A paho client that reads and acknowledges many messages with one system call. Nothing else uses paho's insides.

    Through `on_message`, `loop_read` and `ack`, a QoS 1 message takes five system calls and twice the CPU time.
    """

    def __init__(self, access: Access, role: Role) -> None:
        self.arrived: list[paho.MQTTMessage] = []
        self._buffer, self._drained = io.BytesIO(), False
        super().__init__(
            CallbackAPIVersion.VERSION2,
            role.identifier,
            clean_session=not role.durable,
            transport=access.transport,
            manual_ack=True,
        )

    def exchange(self) -> None:
        """Write what is waiting, and read until the socket is empty or many more messages have arrived."""
        if self.want_write():
            self.loop_write()
        self._drained, enough = False, len(self.arrived) + MOST_AT_ONCE
        while not self._drained and len(self.arrived) < enough:
            if self.loop_read() != paho.MQTT_ERR_SUCCESS:
                return

    def ack_all(self, numbers: Iterable[int]) -> None:
        if packets := b"".join([struct.pack("!BBH", paho.PUBACK, 2, number) for number in numbers]):
            self._packet_queue(paho.PUBACK, packets, 0, 1)

    def _sock_recv(self, bufsize: int) -> bytes:
        if data := self._buffer.read(bufsize):
            return data
        try:
            self._buffer = io.BytesIO(super()._sock_recv(CHUNK))
        except BlockingIOError:
            self._drained = True
            raise
        return self._buffer.read(bufsize)

    def _handle_on_message(self, message: paho.MQTTMessage) -> None:
        # paho's own dispatch leaves a reference cycle behind for each message, and collecting those stalls verdicts.
        self.arrived.append(message)


class Link:
    """One connection to one node of the broker. It is never made twice.

    `window_was_full` says that the broker was probably waiting for the last `ack`, so the next one should come sooner.
    """

    def __init__(self, access: Access, role: Role) -> None:
        self.role, self.window_was_full = role, False
        self._access, self._ended = access, asyncio.Event()
        self._batches: deque[int] = deque(maxlen=64)  # how many messages each of the latest acks was for
        self._answers: list[list[ReasonCode]] = []  # to the connection, and then to the subscriptions
        self._client = client = _BatchingClient(access, role)
        client.connect_timeout = PATIENCE
        client.max_inflight_messages_set(1000)
        client.username_pw_set(access.username, access.password)
        if access.tls:
            client.tls_set_context(access.tls)
        if access.websocket_path:
            client.ws_set_options(access.websocket_path)
        if role.status:
            client.will_set(role.status, "offline", qos=1, retain=True)
        client.on_socket_open = lambda _client, _data, opened: _send_without_delay(opened)
        client.on_connect = lambda _client, _data, _flags, reason, _: self._answers.append([reason])
        client.on_subscribe = lambda _client, _data, _number, reasons, _: self._answers.append(reasons)

    async def begin(self) -> None:
        """Connect, subscribe, and say that we are online. Raises `LinkError`."""
        try:
            await asyncio.to_thread(self._client.connect, self._access.host, self._access.port, KEEPALIVE)
        except (OSError, paho.WebsocketConnectionError) as error:
            raise LinkError(error) from None
        self._client.on_disconnect = lambda *_: self._ended.set()
        await self._wait_for(lambda: bool(self._answers))
        if (reason := self._answers.pop()[0]).is_failure:
            raise LinkError(reason)
        if self.role.subscriptions:
            self._client.subscribe([(topic, 1) for topic in self.role.subscriptions])
            await self._wait_for(lambda: bool(self._answers))
            if any(reason.is_failure for reason in self._answers.pop()):
                raise LinkError("it refused the subscription: the account lacks the right, or NATS is too old")
        try:
            await self._announce(b"online")
        except asyncio.CancelledError:
            await self.say_goodbye()  # the broker may have it already, and a clean disconnection cancels the will
            raise

    def read(self) -> list[paho.MQTTMessage]:
        """What has arrived. Call it several times a second, since it also hears the broker's other answers."""
        self._client.exchange()
        self.window_was_full = False
        arrived, self._client.arrived = self._client.arrived, []
        return arrived

    def ack(self, numbers: Sequence[int]) -> None:
        """Tell the broker that the QoS 1 messages with these numbers are stored."""
        self._client.ack_all(numbers)
        self._learn_window(len(numbers))

    def send(self, topic: str, payload: bytes, qos: int, retain: bool = False) -> paho.MQTTMessageInfo:
        """Publish without waiting. `confirmed` tells later whether the broker has the message."""
        return self._client.publish(topic, payload, qos, retain)

    def change_subscriptions(self, add: list[str], remove: list[str]) -> None:
        """Hear these topics too, at QoS 0, and those no longer."""
        if add:
            self._client.on_subscribe = None
            self._client.subscribe([(topic, 0) for topic in add])
        if remove:
            self._client.unsubscribe(remove)

    async def lost(self) -> None:
        """Keep the connection alive, and raise `LinkError` when it ends."""
        while self._client.loop_misc() == paho.MQTT_ERR_SUCCESS:
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._ended.wait()
        raise LinkError("no reason was given")

    async def say_goodbye(self) -> None:
        """Say that we are going offline, if the broker still listens."""
        with suppress(LinkError):
            await self._announce(b"offline")

    def close(self) -> None:
        """Disconnect. Messages that were not acknowledged stay with the broker."""
        self._client.disconnect()

    async def _announce(self, status: bytes) -> None:
        if self.role.status:
            sent = self.send(self.role.status, status, qos=1, retain=True)
            await self._wait_for(lambda: confirmed(sent))

    async def _wait_for(self, answered: Callable[[], bool]) -> None:
        for _ in range(PATIENCE * 100):
            self._client.exchange()
            if answered():
                return
            if not self._client.socket():
                raise LinkError("no reason was given")
            await asyncio.sleep(0.01)
        raise LinkError(f"it gave no answer in {PATIENCE} s")

    def _learn_window(self, owed: int) -> None:
        """A full window shows as the same largest batch, again and again."""
        self._batches.append(owed)
        self.window_was_full = owed >= max(SMALLEST_WINDOW, min(max(self._batches), AMPLE_WINDOW))


class ReconnectingLink:
    """Keeps a link up, trying the cluster's nodes in turn. Before each try, `confirm` may forbid it."""

    def __init__(self, nodes: Sequence[Access], role: Role, confirm: Callable[[], None]) -> None:
        self.link: Link | None = None
        self.trouble: str | None = None  # why there is no link
        self.task = asyncio.create_task(self._stay_connected(nodes, role, confirm))

    async def _stay_connected(self, nodes: Sequence[Access], role: Role, confirm: Callable[[], None]) -> None:
        failures = 0
        for node in cycle(nodes):
            try:
                await asyncio.to_thread(confirm)
                with closing(Link(node, role)) as link:
                    await link.begin()
                    failures = 0
                    log.log(logging.INFO if role.status else logging.DEBUG, "online at %s", node)
                    await self._hold(link)
            except ClaimsLost:
                pass  # the next beat cancels this task
            except LinkError as error:
                if not failures:
                    self.trouble = await asyncio.to_thread(explain, node, error)
                    log.warning("%s; trying again", self.trouble)
            failures += 1
            rounds = failures // len(nodes)
            await asyncio.sleep(min(0.2 * 2 ** min(rounds, 4), 3 / len(nodes)))

    async def _hold(self, link: Link) -> None:
        self.link, self.trouble = link, None
        try:
            await link.lost()
        except asyncio.CancelledError:
            self.link = None
            await link.say_goodbye()
            raise
        finally:
            self.link = None


def confirmed(sent: paho.MQTTMessageInfo) -> bool:
    """Whether the broker has acknowledged a message that `Link.send` published."""
    return sent.rc == paho.MQTT_ERR_SUCCESS and sent.is_published()


def _send_without_delay(opened: object) -> None:
    if isinstance(opened, socket.socket):  # a WebSocket's wrapper has no options
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
