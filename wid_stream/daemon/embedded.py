"""The embedded broker's process: amqtt on loopback, for MQTT 3.1.1.

Anyone on the machine may act as a pen. All else, such as reading names or ink, needs the password.
"""

# amqtt ships no types.
# mypy: allow-subclassing-any

import asyncio
import logging
import re
import secrets
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.session import Session

MQTT_3_1_1 = b"\x00\x04MQTT\x04"  # how a CONNECT packet names the protocol, after its length
UNACCEPTABLE_VERSION = b"\x20\x02\x00\x01"  # the CONNACK on which a client that can do so falls back


class Rights(BaseAuthPlugin, BaseTopicPlugin):
    """The amqtt plugin that decides who may connect, publish and read."""

    @dataclass
    class Config:
        prefix: str
        password: str

    def __init__(self, context: Any) -> None:
        super().__init__(context)
        prefix = re.escape(context.config.prefix)
        self._password = context.config.password.encode()
        self._ours = re.compile(f"{prefix}/.*", re.DOTALL)
        self._open_to_write = re.compile(f"{prefix}/pens/[^/]*/ink(/json)?")
        self._open_to_read = re.compile(f"{prefix}/(status|pens/[^/]*/(ack|error))")
        self._lasting_ids: set[str | None] = set()

    async def authenticate(self, *, session: Session) -> bool:
        """Admit everyone but a client with no password that asks for what the topics' rules would not see."""
        if self._has_password(session):
            if not session.clean_session:
                self._lasting_ids.add(session.client_id)
            return True
        takes_over_a_backlog = session.client_id in self._lasting_ids
        forges_a_will = session.will_flag and self._ours.fullmatch(session.will_topic or "")
        return not (takes_over_a_backlog or forges_a_will)

    async def topic_filtering(
        self, *, session: Session | None = None, topic: str | None = None, action: Action | None = None
    ) -> bool:
        """Whether a client may publish on a topic, subscribe to it, or be sent a message on it."""
        open_topics = self._open_to_write if action is Action.PUBLISH else self._open_to_read
        return bool(open_topics.fullmatch(topic or "") or (session and self._has_password(session)))

    def _has_password(self, session: Session) -> bool:
        return secrets.compare_digest((session.password or "").encode(), self._password)


class _Subscriptions(dict[str, Any]):
    """A dict that is copied to be walked. amqtt awaits as it walks its own, and fails if that changes meanwhile."""

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.keys()))

    def items(self) -> Any:
        return [(topic, list(subscribers)) for topic, subscribers in super().items()]


class _Broker(Broker):
    """amqtt's broker, made to retain only statuses. It gives what it retains to every client, whatever its rights."""

    async def retain_message(self, source_session: Any, topic_name: Any, data: Any, qos: Any = None) -> None:
        if topic_name.endswith("/status"):
            await super().retain_message(source_session, topic_name, data, qos)


class _Rewound(StreamReaderAdapter):
    """A client's stream, with the bytes that were read from it put back."""

    def __init__(self, start: bytes, reader: asyncio.StreamReader) -> None:
        super().__init__(reader)
        self._start = start

    async def read(self, n: int = -1) -> bytes:
        taken, self._start = self._start[:n], self._start[n:]
        rest: bytes = await super().read(n - len(taken))
        return taken + rest


async def _serve_client(broker: Broker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """amqtt would read another version's CONNECT as one of 3.1.1, and wait for ever for the rest of it."""
    with closing(writer), suppress(OSError, EOFError):
        start = await reader.readexactly(2)
        while start[-1] & 0x80 and len(start) < 5:  # the packet's length goes on
            start += await reader.readexactly(1)
        start += await reader.readexactly(len(MQTT_3_1_1))
        if start.endswith(MQTT_3_1_1):
            await broker.external_connected(_Rewound(start, reader), StreamWriterAdapter(writer), "default")
        else:
            writer.write(UNACCEPTABLE_VERSION)


async def _serve(host: str, port: int, prefix: str, password: str) -> None:
    """Prints `ready`, or else why not."""
    plugins = {f"{__name__}.Rights": {"prefix": prefix, "password": password}}
    broker = _Broker({"listeners": {"default": {"type": "external"}}, "plugins": plugins})
    broker._subscriptions = _Subscriptions()
    if not isinstance(broker.subscriptions, _Subscriptions):
        print("cannot run on this release of amqtt; install wid-stream again to mend that", flush=True)
        return
    await broker.start()
    try:
        await asyncio.start_server(lambda *streams: _serve_client(broker, *streams), host, port)
    except OSError:
        print(
            f"cannot listen on port {port}. If a broker runs there already, add "
            f"--broker mqtt://{host}:{port}; or else choose another port with --embedded-port",
            flush=True,
        )
        return
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # ends when the daemon does, however it dies


if __name__ == "__main__":
    # The daemon needs its broker until it has said that it is going offline.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    logging.disable()
    asyncio.run(_serve(sys.argv[1], int(sys.argv[2]), sys.argv[3], sys.stdin.readline().removesuffix("\n")))
