"""The consumer's side: verdicts, alerts and errors as they are published."""

import asyncio
import json
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiomqtt

from wid_stream.client.access import Access
from wid_stream.errors import UserError
from wid_stream.wire import Topics

Heard = AsyncIterator[tuple[str, dict[str, Any]]]


def run_client[Result](work: Coroutine[Any, Any, Result]) -> Result:
    """`asyncio.run` for code that uses aiomqtt, which cannot work on the default event loop of Windows."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        return runner.run(work)


@asynccontextmanager
async def listening(access: Access, topics: Topics, pen: str = "+") -> AsyncIterator[Heard]:
    """Subscribe to results, and give each as (topic, body). A lost connection raises `aiomqtt.MqttError`."""

    async def heard() -> Heard:
        async for message in client.messages:
            with suppress(ValueError):
                if isinstance(body := json.loads(message.payload), dict):
                    yield message.topic.value, body

    async with aiomqtt.Client(**access.beside_daemon().options) as client:
        wanted = (topics.pen(pen, "writer"), topics.pen(pen, "error"), topics.alerts)
        if any(getattr(code, "is_failure", False) for code in await client.subscribe([(each, 1) for each in wanted])):
            raise UserError(
                f"{access.username or 'a client with no password'} may not read verdicts at {access}. For the embedded "
                "broker, give the daemon's --data and no --broker; for another, `wid-stream accounts add` makes a user"
            )
        yield heard()
