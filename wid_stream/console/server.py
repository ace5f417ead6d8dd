"""Runs the console on the daemon's event loop."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from wid_stream.console.app import build_app
from wid_stream.console.backend import Backend
from wid_stream.daemon.service import Service

LAST_REQUESTS = 5  # seconds that a stop waits for them


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the daemon decides when to stop


async def serve_http(listener: socket.socket, service: Service) -> None:
    backend, settings = Backend(service), service.site.settings
    config = uvicorn.Config(
        build_app(backend),
        log_config=None,
        log_level="warning",
        access_log=False,  # addresses can hold names
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        ssl_certfile=settings.tls_certificate,
        ssl_keyfile=settings.tls_key,
        timeout_graceful_shutdown=LAST_REQUESTS,
    )
    server = _Server(config)
    try:
        await server.serve([listener])
    except asyncio.CancelledError:
        backend.closing.set()
        if server.started:
            await server.shutdown([listener])
        raise
