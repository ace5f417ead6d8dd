"""Routes for pens that write through the console: the JavaScript pen's socket, and what the pad shows."""

import time
from typing import Annotated

import msgspec
import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response, WebSocket
from starlette.concurrency import run_in_threadpool

from wid_stream.console.api.common import Console, PadHolder, as_json, gives, takes
from wid_stream.console.backend import Backend
from wid_stream.console.live import PenRow
from wid_stream.console.tokens import may_write_as
from wid_stream.daemon.status import CONSOLE_PEN
from wid_stream.db.tokens import Token
from wid_stream.engine.analysis import recognize_whole
from wid_stream.engine.toolkit import Toolkit
from wid_stream.errors import UserError
from wid_stream.ink.drawing import letter_paths
from wid_stream.ink.stroke import Ink, Stroke
from wid_stream.ink.trace import Trace
from wid_stream.plugin.ink_files import InkFile
from wid_stream.results import Candidate
from wid_stream.wire import InkMessage, Refusal, decode_ink, decode_stroke, topic_id
from wid_stream.writers import live_enrollment

router = APIRouter(tags=["Pad"])

MOST_ON_A_SHEET = 2000  # strokes


class PadState(msgspec.Struct):
    """What a pad shows. `next` counts the session's strokes that the daemon has, and `now` is its clock in Unix ms."""

    pen: str
    next: int
    now: float
    in_sitting: bool = False
    enrollment: dict[str, str | int] | None = None
    verdict: PenRow | None = None
    candidates: list[Candidate] | None = None


class CutLetter(msgspec.Struct):
    """One letter, with the parts of strokes that make it."""

    symbol: str
    paths: list[list[tuple[float, float]]]


async def _pen_of(
    token: PadHolder,
    pen: Annotated[str | None, Query(description="For an administrator, any id that begins with `console-`.")] = None,
) -> str:
    if pen and not may_write_as(token, topic_id(pen)):
        raise HTTPException(403, "this token may not write as that pen")
    return pen or token.pen or f"{CONSOLE_PEN}{token.id % 16**6:06x}"


OwnPen = Annotated[str, Depends(_pen_of)]


def _is_shown_nothing(console: Backend, token: Token) -> bool:
    return token.role == "pad" and console.board.directory.sitting_is_open


@router.websocket("/pen")
async def connect_a_pen(socket: WebSocket) -> None:
    """docs/apps.md describes its messages."""
    backend: Backend = socket.app.state.backend
    await backend.pens.serve(socket)


@router.get("/pad", responses=gives(PadState))
async def what_the_pad_may_see(
    console: Console, token: PadHolder, pen: OwnPen, session: Annotated[str, Query(max_length=128)] = ""
) -> Response:
    """The verdict so far on one of this token's sessions. A pad sees no candidates, and during a sitting nothing."""
    arrived, verdict, candidates = await console.board.session(pen, session)
    state = PadState(pen, arrived, time.time() * 1000)
    if _is_shown_nothing(console, token):
        state.in_sitting = True
        return as_json(state)
    state.verdict, state.candidates = verdict, candidates if token.role == "administrator" else None
    if console.pens.enrollment_on(pen):
        for each in await run_in_threadpool(live_enrollment.recordings, console.store, pen):
            state.enrollment = each._asdict()
    return as_json(state)


@router.post("/pad/ink", status_code=204, openapi_extra=takes(InkMessage[Stroke]))
async def write(console: Console, pen: OwnPen, request: Request) -> None:
    """Send one ink message as this token's pen. Resend what `next` has not reached."""
    payload = await request.body()
    await run_in_threadpool(_check, payload)
    if trouble := console.daemon.status.health.trouble:
        raise HTTPException(503, f"{trouble}; send this again in a moment")
    console.daemon.submit_ink(pen, payload)


@router.post("/pad/letters", openapi_extra=takes(Ink), responses=gives(list[CutLetter]))
async def cut_out_letters(console: Console, token: PadHolder, pen: OwnPen, request: Request) -> Response:
    """The letters in some ink, for drawing them. Nothing is stored, and nobody is identified."""
    if _is_shown_nothing(console, token):
        return as_json([])
    payload, toolkit = await request.body(), console.daemon.view.gallery_for(pen).toolkit
    return as_json(await console.read_ink(lambda: _letters(toolkit, payload)))


def _check(payload: bytes) -> None:
    """The daemon checks again, but its refusal would go to a topic that a browser cannot hear."""
    try:
        for stroke in decode_ink(payload, as_json=True).strokes:
            decode_stroke(stroke, as_json=True)
    except Refusal as refusal:
        raise UserError(refusal.problem.detail) from None


def _letters(toolkit: Toolkit, payload: bytes) -> list[CutLetter]:
    try:
        ink = InkFile.of("the pad", msgspec.json.decode(payload, type=Ink).strokes).drawn
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise UserError(f"send JSON with a list of strokes ({error})") from None
    if len(ink) > MOST_ON_A_SHEET:
        raise UserError(f"send at most {MOST_ON_A_SHEET} strokes")
    letters = []
    for each in next(recognize_whole(toolkit, [ink])):
        trace = Trace.of([drawn.points for _, drawn in each.strokes])
        for letter in each.piece.letters:
            paths = [np.column_stack([path.real, path.imag]).round(1).tolist() for path in letter_paths(trace, letter)]
            letters.append(CutLetter(letter.symbol, paths))
    return letters
