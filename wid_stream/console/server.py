"""Serves the daemon's health on loopback."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse

from wid_stream.errors import UserError


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the daemon decides when to stop


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(
            f"cannot serve HTTP on port {port} ({error.strerror}); choose another with --http-port"
        ) from None


async def serve_http(listener: socket.socket, health: Callable[[], dict[str, Any]]) -> None:
    app = FastAPI(openapi_url=None)

    @app.get("/health")
    async def report() -> JSONResponse:
        state = health()
        return JSONResponse(state, 200 if state["healthy"] else 503)

    server = _Server(uvicorn.Config(app, log_config=None, log_level="warning", access_log=False, lifespan="off"))
    try:
        await server.serve([listener])
    except asyncio.CancelledError:
        if server.started:
            await server.shutdown([listener])
        raise
