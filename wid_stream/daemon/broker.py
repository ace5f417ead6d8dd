"""Starts the embedded broker, which serves one desk from a child process. `embedded.py` is that process."""

import asyncio
import secrets
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from wid_stream.errors import UserError
from wid_stream.logins import EMBEDDED_PASSWORD, read_secret
from wid_stream.settings import Settings

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    """A port on loopback that nothing listens on at this moment."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def embedded_broker(settings: Settings) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run the broker for the length of the block. Its password is made at the first start, in the data folder."""
    password, pipe = _password(settings), asyncio.subprocess.PIPE
    arguments = settings.embedded_host, str(settings.embedded_port), settings.prefix
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "wid_stream.daemon.embedded", *arguments, stdin=pipe, stdout=pipe
    )
    assert child.stdin
    assert child.stdout
    try:
        child.stdin.write(f"{password}\n".encode())  # anyone could read it among the arguments
        if (answer := (await child.stdout.readline()).decode().strip()) != "ready":
            raise UserError(f"the embedded broker {answer or 'stopped as it started'}")
        yield child
    finally:
        child.stdin.close()
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()


def _password(settings: Settings) -> str:
    file = settings.data / EMBEDDED_PASSWORD
    file.touch(mode=0o600)
    if not read_secret(file):
        file.write_text(secrets.token_urlsafe(24))
    return read_secret(file)
