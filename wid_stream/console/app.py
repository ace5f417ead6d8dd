"""The application: the pages' files, the API's routes, and how faults are reported."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from wid_stream.console.api import access, evidence, live, pad, sittings, writers
from wid_stream.console.api.common import STRUCT_SCHEMAS, Staff
from wid_stream.console.backend import Backend
from wid_stream.console.guard import Guard
from wid_stream.errors import UserError

STATIC = Path(__file__).parent / "static"
ABOUT = (
    "Send a token as `Authorization: Bearer TOKEN`. Each operation lists the roles that may use it. "
    'A refusal is `{"detail": "what to change"}`.'
)


def build_app(backend: Backend) -> FastAPI:
    app = FastAPI(title="wid-stream", version=version("wid-stream"), description=ABOUT, openapi_url=None)
    app.state.backend = backend
    app.add_middleware(Guard, settings=backend.settings, store=backend.store)
    for module in (live, pad, writers, sittings, evidence, access):
        app.include_router(module.router, prefix="/api", responses={"4XX": {"description": "Refused, with `detail`"}})
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def shell() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/health", tags=["Live"])
    async def health() -> JSONResponse:
        """Whether the daemon can take ink: 200 if so, else 503. It needs no token, and holds no names."""
        state = backend.service.health()
        return JSONResponse(state, 200 if state["healthy"] else 503)

    @app.get("/api/openapi.json", tags=["Access"])
    def this_schema(_: Staff) -> dict[str, Any]:
        """The API in OpenAPI 3.1."""
        schema = app.openapi()
        schema["components"]["schemas"] |= STRUCT_SCHEMAS
        return schema

    @app.exception_handler(UserError)
    async def refused(_: Request, error: UserError) -> Response:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())}, 422)

    @app.exception_handler(sql.exc.DBAPIError)
    async def unstored(_: Request, error: sql.exc.DBAPIError) -> Response:
        return JSONResponse({"detail": f"the store cannot be used: {error.orig}"}, 503)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_request: Request, _error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    return app
