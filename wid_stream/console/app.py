"""The application: the pages' files, the API's routes, and how faults are reported."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect

from wid_stream.console.api import (
    access,
    classes,
    cohorts,
    comparing,
    enrolling,
    evidence,
    feed,
    groups,
    halls,
    identify,
    live,
    pad,
    seats,
    sittings,
    writers,
)
from wid_stream.console.api.common import STRUCT_SCHEMAS, Staff, as_json, gives
from wid_stream.console.backend import Backend
from wid_stream.console.guard import PEN_MODULE, Guard
from wid_stream.daemon.status import Health
from wid_stream.db.database import DATABASE_ERRORS, cause_of
from wid_stream.errors import UserError

STATIC = Path(__file__).parent / "static"
JAVASCRIPT_PEN = Path(__file__).parents[1] / "client" / "web" / "pen.js"
ABOUT = (
    "Send a token as `Authorization: Bearer TOKEN`. Each operation lists the roles that may use it. "
    'A refusal is `{"detail": "what to change"}`.'
)


def build_app(backend: Backend) -> FastAPI:
    """The whole application, behind its guard."""
    app = FastAPI(title="wid-stream", version=version("wid-stream"), description=ABOUT, openapi_url=None)
    app.state.backend = backend
    app.add_middleware(Guard, settings=backend.settings, store=backend.store)
    if origins := backend.settings.allowed_origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["Authorization"])
    about_writers = writers, enrolling, classes, groups
    about_exams = halls, sittings, seats, cohorts
    for module in (live, pad, *about_writers, *about_exams, evidence, comparing, identify, feed, access):
        app.include_router(module.router, prefix="/api", responses={"4XX": {"description": "Refused, with `detail`"}})
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def shell() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get(PEN_MODULE, include_in_schema=False)
    async def javascript_pen() -> FileResponse:
        return FileResponse(JAVASCRIPT_PEN, media_type="text/javascript")

    @app.get("/health", tags=["Live"], responses=gives(Health))
    async def health() -> Response:
        """200 while this process is at work, or 503 if it is stuck and should be restarted. It needs no token."""
        return as_json(state := backend.daemon.status.health, 200 if state.alive else 503)

    @app.get("/ready", tags=["Live"], responses=gives(Health))
    async def readiness() -> Response:
        """200 while this process can take ink, else 503. It needs no token."""
        return as_json(state := backend.daemon.status.health, 200 if state.ready else 503)

    @app.get("/metrics", tags=["Live"], response_class=PlainTextResponse)
    async def metrics() -> Response:
        """For Prometheus. It needs no token, and names no pen or writer."""
        return Response(backend.daemon.metrics_text(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/api/openapi.json", tags=["Access"])
    def this_schema(_: Staff) -> dict[str, Any]:
        """The API in OpenAPI 3.1."""
        schema = app.openapi()
        schema["components"]["schemas"] |= STRUCT_SCHEMAS
        return schema

    @app.exception_handler(UserError)
    async def refused(_: Request, error: UserError) -> Response:
        return JSONResponse({"detail": error.message}, 400)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())}, 422)

    async def unstored(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": f"the store cannot be used: {cause_of(error)}"}, 503)

    for kind in DATABASE_ERRORS:
        app.add_exception_handler(kind, unstored)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_request: Request, _error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    return app
