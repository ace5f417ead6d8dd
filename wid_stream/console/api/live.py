"""Routes that tell what the pens and the workers are doing now."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from wid_stream.console.api.common import Administrator, Console, as_json, gives
from wid_stream.console.backend import Backend
from wid_stream.console.guard import bearer
from wid_stream.console.live import Fleet, PenRow
from wid_stream.daemon.status import CONSOLE_PEN
from wid_stream.db import seen_pens, tokens
from wid_stream.db.store import Store

router = APIRouter(tags=["Live"])

EVERY = 1.0  # seconds


class KnownPen(BaseModel):
    """A pen that the site has heard of."""

    pen: str
    about: str = Field(description="How it is known.")
    present: bool = Field(description="It is writing now, or it is a pad that is open.")


@router.get("/pens", responses=gives(list[PenRow]))
async def active_pens(console: Console, _: Administrator) -> Response:
    """Every pen with an open session, or one that ended in the last two minutes."""
    return as_json(list((await console.board.rows()).values()))


@router.get("/pens/known")
async def known_pens(console: Console, _: Administrator) -> list[KnownPen]:
    """Every pen that is open or writing, has written lately, or has a token, an account, a seat or a setting."""
    known = await run_in_threadpool(_stored_pens, console.store)
    present = {pen: "open now" for pen in console.pens.connected if not pen.startswith(CONSOLE_PEN)}
    present |= {row.pen: "writing now" for row in (await console.board.rows()).values() if not row.final}
    return [KnownPen(pen=pen, about=about, present=pen in present) for pen, about in sorted((known | present).items())]


@router.get("/fleet", responses=gives(Fleet))
async def workers_and_their_health(console: Console, _: Administrator) -> Response:
    """A single daemon is a fleet of one worker, with one partition."""
    return as_json(await console.board.fleet())


@router.get("/pens/feed", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def follow_the_pens(console: Console, request: Request, _: Administrator) -> StreamingResponse:
    """Server-sent events, one a second: `{"changed": [row], "gone": [pen], "fleet": {}}`. The first has every row."""
    events = _events(console, bearer(request.headers))
    return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


def _stored_pens(store: Store) -> dict[str, str]:
    known = dict.fromkeys(seen_pens.known_pens(store) | seen_pens.placed_pens(store), "seen before")
    return known | {each.pen: f"pad: {each.label}" for each in tokens.listing(store) if each.pen}


async def _events(console: Backend, secret: str) -> AsyncIterator[bytes]:
    """Each event is the difference from the last one sent, so a slow viewer builds up no queue."""
    sent: dict[str, PenRow] = {}
    verified = -1
    while not console.closing.is_set():
        revision = console.board.directory.revision  # a revocation raises it
        if revision != verified and not await run_in_threadpool(tokens.verify, console.store, secret):
            return
        verified = revision
        rows = await console.board.rows()
        changed = [row for pen, row in rows.items() if sent.get(pen) != row]
        event = {"changed": changed, "gone": list(sent.keys() - rows.keys()), "fleet": await console.board.fleet()}
        yield b"data: " + msgspec.json.encode(event) + b"\n\n"
        sent = rows
        with suppress(TimeoutError):
            await asyncio.wait_for(console.closing.wait(), EVERY)
