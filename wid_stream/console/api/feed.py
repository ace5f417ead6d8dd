"""The route by which a back end follows verdicts and alerts without MQTT."""

import asyncio
import time
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from wid_stream.console.api.common import Application, Console, as_json, gives
from wid_stream.console.guard import no_token
from wid_stream.db import feed
from wid_stream.engine import reports

router = APIRouter(tags=["Applications"])

LOOK_EVERY = 0.1  # seconds


class Event(msgspec.Struct, omit_defaults=True):
    """A verdict or an alert, as MQTT carries it."""

    position: int
    verdict: dict[str, Any] | None = None
    alert: dict[str, Any] | None = None


class Events(msgspec.Struct):
    """Ask again with `last` as `after`. `missed` says that events since the given position are no longer kept."""

    events: list[Event]
    last: int
    missed: bool


@router.get("/feed", responses=gives(Events))
async def follow_verdicts_and_alerts(
    console: Console,
    token: Application,
    after: Annotated[int | None, Query(ge=0, lt=2**53, description="The last position that was seen.")] = None,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait, if there is nothing new.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
) -> Response:
    """Every verdict and alert, once each and in order. Without `after`, it begins at the oldest that is kept."""
    due = time.monotonic() + wait
    while True:
        page = await run_in_threadpool(feed.read_after, console.store.journal, after, limit)
        if page.entries or page.missed or time.monotonic() >= due or console.closing.is_set():
            break
        after = page.last
        await asyncio.sleep(LOOK_EVERY)
    if await console.revocations.covers(token.id):
        raise no_token()
    names = console.board.directory.names
    events = [
        Event(position, **{"alert" if "alert" in body else "verdict": reports.named(body, names)})
        for position, body in page.entries
    ]
    return as_json(Events(events, page.last, page.missed))
