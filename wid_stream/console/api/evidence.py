from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from wid_stream.console.api.common import UPLOAD, Administrator, Console, FileName, Key, Staff
from wid_stream.console.backend import Backend
from wid_stream.db import writers
from wid_stream.db.tokens import Token
from wid_stream.engine.context import Context
from wid_stream.exams.evidence import cases
from wid_stream.exams.evidence.page import render
from wid_stream.plugin.ink_files import read_ink

router = APIRouter(tags=["Evidence"], default_response_class=HTMLResponse)


async def _page(console: Backend, token: Token, gather: Callable[[], cases.Case]) -> HTMLResponse:
    def draw() -> str:
        page = render(console.site, case := gather())
        with console.site_of(token).store.editing() as edit:  # it shows someone's handwriting
            for writer in case.concerns:
                edit.record("view evidence", writer, case.reference)
            if not case.concerns:
                edit.record("view evidence", detail=case.reference)
        return page

    return HTMLResponse(await console.read_ink(draw))


@router.get("/alerts/{watch}/{count}/evidence")
async def evidence_for_an_alert(console: Console, token: Staff, watch: Key, count: Key) -> HTMLResponse:
    """One self-contained page, judged with what the sitting pinned."""
    return await _page(console, token, lambda: cases.of_seat(console.site, watch, count))


@router.get("/seats/{watch}/evidence")
async def evidence_for_a_seat(console: Console, token: Staff, watch: Key) -> HTMLResponse:
    """The same for a seat's latest ink, alert or not."""
    return await _page(console, token, lambda: cases.of_seat(console.site, watch))


@router.get("/pens/{pen}/evidence")
async def evidence_for_a_session(console: Console, token: Administrator, pen: str, session: str) -> HTMLResponse:
    """For the latest turn of a session whose ink is still held. A session's ink is deleted when it ends."""
    return await _page(
        console, token, lambda: cases.of_session(console.site, console.daemon.view.session_context(pen), pen, session)
    )


@router.post("/evidence", openapi_extra=UPLOAD)
async def evidence_for_a_file(
    console: Console,
    token: Administrator,
    request: Request,
    filename: FileName = "upload",
    claim: Annotated[str | None, Query(description="The writer who is said to have written it.")] = None,
) -> HTMLResponse:
    """For an ink file, sent as the body, followed as the daemon would follow it. The file is not kept."""
    content, site = await request.body(), console.site

    def gather() -> cases.Case:
        with site.store.registry.reading() as connection:
            claimed = writers.key_of(connection, claim) if claim else None
        context = Context(console.daemon.view.default_gallery, site.policy)
        return cases.of_file(site, context, read_ink(filename, content, plugins=site.plugins), claimed)

    return await _page(console, token, gather)
