"""The consumer's side: verdicts, alerts and errors as they are published."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiomqtt

from wid_stream.wire import Topics

Heard = AsyncIterator[tuple[str, dict[str, Any]]]


@asynccontextmanager
async def listening(host: str, port: int, topics: Topics, pen: str = "+") -> AsyncIterator[Heard]:
    """Subscribed on entry. Gives (topic, body), and raises `aiomqtt.MqttError` if the connection is lost."""

    async def heard() -> Heard:
        async for message in client.messages:
            with suppress(ValueError):
                if isinstance(body := json.loads(message.payload), dict):
                    yield message.topic.value, body

    async with aiomqtt.Client(host, port) as client:
        await client.subscribe(
            [(each, 1) for each in (topics.pen(pen, "writer"), topics.pen(pen, "error"), topics.alerts)]
        )
        yield heard()
