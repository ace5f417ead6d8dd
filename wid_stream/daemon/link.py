"""One connection to the broker. This is the only place that reaches under aiomqtt, to paho.

aiomqtt acks a message on receipt, and pays for a task with every message in or out. Here the broker's
ack waits until the message is on disk, and messages pass through plain callbacks.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import aiomqtt
import paho.mqtt.client as paho

from wid_stream.settings import Settings
from wid_stream.wire import Topics

KEEPALIVE = 15


class Link:
    def __init__(self, client: aiomqtt.Client, receive: Callable[["Link", paho.MQTTMessage], None]) -> None:
        self.client, self._paho = client, client._client
        self._paho.manual_ack_set(True)
        self._paho.disable_logger()
        self._paho.on_message = lambda _client, _data, message: receive(self, message)

    def ack(self, mid: int, qos: int) -> None:
        self._paho.ack(mid, qos)

    def send(self, topic: str, payload: bytes, qos: int) -> paho.MQTTMessageInfo:
        return self._paho.publish(topic, payload, qos)

    async def lost(self) -> None:
        """Raises `MqttError` when the connection ends."""
        async for _ in self.client.messages:
            pass


@asynccontextmanager
async def connected(
    settings: Settings, identifier: str, receive: Callable[[Link, paho.MQTTMessage], None]
) -> AsyncIterator[Link]:
    """Subscribed and announced as online; announced as offline on the way out, by the will if need be."""
    topics = Topics(settings.prefix)
    client = aiomqtt.Client(
        *settings.broker_address,
        identifier=identifier,
        clean_session=not settings.broker,  # the embedded broker flags queued messages as retained
        will=aiomqtt.Will(topics.status, "offline", qos=1, retain=True),
        keepalive=KEEPALIVE,
        max_inflight_messages=1000,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )
    link = Link(client, receive)
    async with client:
        granted = await client.subscribe([(topics.pen("+", leaf), 1) for leaf in ("ink", "ink/json")])
        if any(getattr(code, "is_failure", False) for code in granted):
            raise aiomqtt.MqttError("the broker refused the subscription to the pens' ink")
        await client.publish(topics.status, "online", qos=1, retain=True)
        try:
            yield link
        except asyncio.CancelledError:
            await client.publish(topics.status, "offline", qos=1, retain=True, timeout=2)
            raise
