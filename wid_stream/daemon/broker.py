"""The embedded broker, for one desk: amqtt on loopback only, in a child process."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from wid_stream.errors import UserError

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def embedded_broker(host: str, port: int) -> AsyncIterator[asyncio.subprocess.Process]:
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, host, str(port), stdin=pipe, stdout=pipe
    )
    assert child.stdin
    assert child.stdout
    try:
        if await child.stdout.readline() != b"ready\n":
            raise UserError(
                f"the embedded broker cannot listen on port {port}. If a broker runs there already, add "
                f"--broker mqtt://{host}:{port}; or else choose another port with --embedded-port"
            )
        yield child
    finally:
        child.stdin.close()
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()


class _Snapshotted(dict[str, Any]):
    """amqtt awaits while it walks its subscriptions for a new client, and drops it if another subscribes meanwhile."""

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.keys()))


async def _serve(host: str, port: int) -> None:
    from amqtt.broker import Broker

    plugins = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    listeners = {"default": {"type": "tcp", "bind": f"{host}:{port}"}}
    broker = Broker({"listeners": listeners, "plugins": plugins})
    broker._subscriptions = _Snapshotted()
    await broker.start()
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # ends when the daemon does, however it dies


if __name__ == "__main__":
    # The daemon needs its broker until it has said that it is going offline.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    logging.disable()
    with suppress(Exception):
        asyncio.run(_serve(sys.argv[1], int(sys.argv[2])))
