"""Routes that say who wrote a page. Nothing that they are sent is kept."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response

from wid_stream.console.api.common import UPLOAD, Application, Console, FileName, as_json, gives, missing, takes
from wid_stream.db import writers
from wid_stream.engine.comparison import Comparison
from wid_stream.errors import UserError
from wid_stream.ink.stroke import Ink
from wid_stream.plugin.ink_files import InkFile, read_ink
from wid_stream.results import Verdict

router = APIRouter(tags=["Applications"])


class Pair(msgspec.Struct):
    """Two pieces of ink, each as in the native file."""

    first: Ink
    second: Ink


@router.post("/identify", openapi_extra=UPLOAD, responses=gives(Verdict))
async def identify(
    console: Console,
    _: Application,
    request: Request,
    filename: FileName = "upload",
    group: Annotated[str | None, Query(description="Only this group's writers can be named.")] = None,
) -> Response:
    """Who wrote an ink file, sent as the body. It is taken as one writer's work."""
    content, site = await request.body(), console.site
    return as_json(await console.read_ink(lambda: site.identify(read_ink(filename, content, site.plugins), group)))


@router.post("/verify", openapi_extra=UPLOAD, responses=gives(Comparison))
async def verify(
    console: Console,
    _: Application,
    request: Request,
    writer: Annotated[int, Query(ge=0, lt=2**53, description="The writer's number.")],
    filename: FileName = "upload",
) -> Response:
    """Whether an ink file, sent as the body, is by an enrolled writer."""
    content, site = await request.body(), console.site

    def judge() -> Comparison:
        if (name := writers.names(site.store, {writer}).get(writer)) is None:
            raise missing("writer")
        return site.verify(read_ink(filename, content, site.plugins), name)

    return as_json(await console.read_ink(judge))


@router.post("/compare", openapi_extra=takes(Pair), responses=gives(Comparison))
async def compare(console: Console, _: Application, request: Request) -> Response:
    """Whether two pieces of ink are by one hand. Neither writer need be enrolled."""
    content = await request.body()

    def judge() -> Comparison:
        try:
            pair = msgspec.json.decode(content, type=Pair)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise UserError(f"send JSON with first and second, each with its strokes ({error})") from None
        return console.site.compare(InkFile.from_any(pair.first, "first"), InkFile.from_any(pair.second, "second"))

    return as_json(await console.read_ink(judge))
