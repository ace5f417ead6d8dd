"""One connection to the broker. This is the only place that reaches under aiomqtt, to paho.

aiomqtt acks a message on receipt, and wakes the event loop for each. Here the broker's ack waits until the
message is on disk, and the socket is read a beat at a time.
"""

import asyncio
import io
import logging
import socket
import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import aiomqtt
import paho.mqtt.client as paho

from wid_stream.client.access import Access
from wid_stream.client.trouble import explain
from wid_stream.db.claims import ClaimsLost

log = logging.getLogger(__name__)

KEEPALIVE, PATIENCE = 15, 4  # seconds
CHUNK, MOST_AT_ONCE = 2**18, 5000  # bytes, and messages


class Role(NamedTuple):
    """What a connection is for. On `status` it says `online` once it is subscribed, and `offline` as it goes."""

    partition: int | None
    identifier: str
    subscriptions: Sequence[str]
    status: str | None
    durable: bool  # whether the broker keeps its messages while it is away


class Link:
    def __init__(self, access: Access, role: Role) -> None:
        self.role = role
        self.client = aiomqtt.Client(
            **access.options,
            identifier=role.identifier,
            clean_session=not role.durable,
            will=aiomqtt.Will(role.status, "offline", qos=1, retain=True) if role.status else None,
            keepalive=KEEPALIVE,
            timeout=PATIENCE,
            max_inflight_messages=1000,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        self._paho: Any = self.client._client
        self._paho.manual_ack_set(True)
        self._paho.disable_logger()
        # Its own dispatch leaves a reference cycle behind for each message, and collecting those stalls verdicts.
        self._paho._handle_on_message = lambda message: self._arrived.append(message)  # type: ignore[method-assign]
        self._arrived: list[paho.MQTTMessage] = []
        self._buffer, self._dry, self._receive = io.BytesIO(), False, self._paho._sock_recv

    async def begin(self) -> None:
        if self.role.subscriptions:
            granted = await self.client.subscribe([(topic, 1) for topic in self.role.subscriptions])
            if any(getattr(code, "is_failure", False) for code in granted):
                raise aiomqtt.MqttError("the broker refused the subscription to the pens' ink")
        if self.role.status:
            await self.client.publish(self.role.status, "online", qos=1, retain=True)
        if connection := self._paho.socket():
            asyncio.get_running_loop().remove_reader(connection)
        self._paho._sock_recv, self._paho.on_publish = self._buffered, None

    def read(self) -> list[paho.MQTTMessage]:
        """What has arrived. Call it several times a second, since it also hears the broker's other answers."""
        self._dry = False
        while not (self._dry or len(self._arrived) >= MOST_AT_ONCE or self._paho.loop_read()):
            pass
        arrived, self._arrived = self._arrived, []
        return arrived

    def ack(self, numbers: Iterable[int]) -> None:
        if packets := b"".join([struct.pack("!BBH", paho.PUBACK, 2, number) for number in numbers]):
            self._paho._packet_queue(paho.PUBACK, packets, 0, 1)

    def send(self, topic: str, payload: bytes, qos: int, retain: bool = False) -> paho.MQTTMessageInfo:
        sent: paho.MQTTMessageInfo = self._paho.publish(topic, payload, qos, retain)
        return sent

    async def lost(self) -> None:
        """Raises `MqttError` when the connection ends."""
        async for _ in self.client.messages:
            pass

    async def say_goodbye(self) -> None:
        sent = self.role.status and self.send(self.role.status, b"offline", qos=1, retain=True)
        for _ in range(100):
            if not sent or confirmed(sent) or not self._paho.socket():
                return
            await asyncio.sleep(0.02)
            self.read()

    def _buffered(self, size: int) -> bytes:
        if not (data := self._buffer.read(size)):
            self._dry = True  # stays so if the socket has nothing, which raises
            self._buffer, self._dry = io.BytesIO(self._receive(CHUNK)), False
            data = self._buffer.read(size)
        return data


class ReconnectingLink:
    """Keeps a link up, trying the cluster's nodes in turn. Before each try, `confirm` may forbid it."""

    def __init__(self, nodes: Sequence[Access], role: Role, confirm: Callable[[], None]) -> None:
        self.link: Link | None = None
        self.task = asyncio.create_task(self._stay_connected(nodes, role, confirm))

    async def _stay_connected(self, nodes: Sequence[Access], role: Role, confirm: Callable[[], None]) -> None:
        failures = 0
        for node in cycle(nodes):
            link = Link(node, role)
            try:
                await asyncio.to_thread(confirm)
                async with link.client:
                    await link.begin()
                    self.link, failures = link, 0
                    log.log(logging.INFO if role.status else logging.DEBUG, "online at %s", node)
                    try:
                        await link.lost()
                    except asyncio.CancelledError:
                        self.link = None
                        await link.say_goodbye()
                        raise
            except ClaimsLost:
                pass  # the next beat ends this line
            except aiomqtt.MqttError as error:
                self.link = None
                if self.task.cancelling():
                    raise asyncio.CancelledError from None
                if not failures:
                    log.warning("%s; trying again", await asyncio.to_thread(explain, node, error))
            failures += 1
            await asyncio.sleep(min(0.2 * 2 ** min(failures // len(nodes), 4), 3 / len(nodes)))


def confirmed(sent: paho.MQTTMessageInfo) -> bool:
    return sent.rc == paho.MQTT_ERR_SUCCESS and sent.is_published()
