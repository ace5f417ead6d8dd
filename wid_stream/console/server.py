"""Runs the console on the daemon's event loop."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from wid_stream.console.app import build_app
from wid_stream.console.backend import Backend
from wid_stream.daemon.service import Service
from wid_stream.wire import LARGEST_MESSAGE

LAST_REQUESTS = 5  # seconds that a stop waits for them
PING_EVERY, PONG_WITHIN = 4, 20  # seconds, by which a pen's dead socket is found


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the daemon decides when to stop


async def serve_http(listener: socket.socket, service: Service) -> None:
    """Serve the console and the API until this is cancelled."""
    backend, settings = Backend(service), service.site.settings
    config = uvicorn.Config(
        build_app(backend),
        log_config=None,
        log_level="warning",
        access_log=False,  # addresses can hold names
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=LARGEST_MESSAGE + 1024,  # with room for what the JavaScript pen wraps it in
        ws_ping_interval=PING_EVERY,
        ws_ping_timeout=PONG_WITHIN,
        ws_per_message_deflate=False,  # it would cost each pen far more memory than all else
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
