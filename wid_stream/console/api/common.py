"""What routes ask for: the backend, a caller in a role, an upload."""

from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from fastapi import Depends, HTTPException, Path, Query, Request, Response, Security
from fastapi.security import HTTPBearer, SecurityScopes
from pydantic import BaseModel, ConfigDict

from wid_stream.console.backend import Backend
from wid_stream.db.tokens import ROLES, Token

STRUCT_SCHEMAS: dict[str, Any] = {}  # FastAPI describes only pydantic's types, so msgspec's are gathered here


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _caller(
    request: Request, roles: SecurityScopes, _: Annotated[object, Depends(HTTPBearer(scheme_name="token"))]
) -> Token:
    token: Token = request.scope["token"]  # the guard has verified it
    if token.role not in roles.scopes:
        raise HTTPException(403, f"this needs the role {' or '.join(roles.scopes)}")
    return token


Console = Annotated[Backend, Depends(_backend)]
Administrator = Annotated[Token, Security(_caller, scopes=["administrator"])]
Staff = Annotated[Token, Security(_caller, scopes=["administrator", "invigilator"])]
Application = Annotated[Token, Security(_caller, scopes=["administrator", "application"])]
PadHolder = Annotated[Token, Security(_caller, scopes=["administrator", "pad"])]
Anyone = Annotated[Token, Security(_caller, scopes=list(ROLES))]

# Names are any text, slashes and dots included, so paths hold numbers.
Key = Annotated[int, Path(ge=0, lt=2**53)]
FileName = Annotated[str, Query(max_length=255, description="The file's name, whose suffix helps to tell its format.")]

# An upload is the request's whole body: a multipart parser would spool handwriting into temporary files.
UPLOAD = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


def _content(kind: Any) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    STRUCT_SCHEMAS.update(components)
    return {"content": {"application/json": {"schema": schema}}}


def takes(kind: Any) -> dict[str, Any]:
    return {"requestBody": {"required": True, **_content(kind)}}


def gives(kind: Any) -> dict[int | str, dict[str, Any]]:
    return {200: _content(kind)}


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def download(content: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def missing(what: str) -> HTTPException:
    return HTTPException(404, f"there is no such {what}")
