"""Routes for enrolling a hall, and for adding a rehearsal's ink to profiles."""

import asyncio
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from wid_stream.console.api import sittings
from wid_stream.console.api.common import (
    UPLOAD,
    Administrator,
    Console,
    FileName,
    Form,
    Key,
    PadHolder,
    as_json,
    gives,
    missing,
)
from wid_stream.console.api.pictures import GIVES_SVG, Part, picture_of_part
from wid_stream.exams import rehearsal_ink
from wid_stream.exams.halls import confirming, recording
from wid_stream.exams.halls.progress import HallProgress, progress
from wid_stream.exams.seat_plan import Seat, read_seat_plan
from wid_stream.site import Site
from wid_stream.tables import parse_choices
from wid_stream.wire import iso_time
from wid_stream.writers.enrolling import Enrollment
from wid_stream.writers.prompts import PROMPTS

router = APIRouter(tags=["Halls"])


class Prompt(BaseModel):
    """A text to copy, how to write it, and the time to allow."""

    title: str
    instruction: str
    text: str
    minutes: float


class Hall(BaseModel):
    """A hall that has not ended."""

    id: int
    name: str
    group: str | None
    started: str


class CheckedHall(msgspec.Struct):
    """A hall's seat plan as it was read and checked. `id` is the new hall's, or null after a dry run."""

    id: int | None
    faults: list[str]
    warnings: list[str]
    new_names: list[str]  # nothing is enrolled under these so far
    rows: list[sittings.PlanRow]
    headings: list[str]
    columns: dict[str, list[str]]


class HallSeats(msgspec.Struct):
    """A hall as it stands."""

    hall: HallProgress
    taking_ink: bool


class Outcome(BaseModel):
    """Who was enrolled, whose ink a check held back, and what else there is to say."""

    enrolled: list[str]
    doubted: list[str]
    warnings: list[str]


class Confirmation(Form):
    """Whom to confirm."""

    seats: list[int] | None = Field(None, description="These, even if they wrote little. Null: all with enough ink.")
    complete_only: bool = Field(False, description="With no `seats`: leave out whoever lacks a manner.")


class Latecomer(Form):
    """Someone who is not in the plan."""

    candidate: str
    pen: str
    seat: str = ""


class Resumption(Form):
    """How to go on recording."""

    pen: str = Field("", description="Another pen to go on with.")
    afresh: bool = Field(False, description="First delete the unconfirmed ink.")


class RehearsalSeats(Form):
    """Whose ink to add."""

    watches: list[int]


def _name_of(console: Console, _: Administrator, hall: Key) -> str:
    for each in recording.listing(console.site):
        if each.id == hall:
            return each.name
    raise missing("hall")


Name = Annotated[str, Depends(_name_of)]


@router.get("/prompts")
def list_the_prompts(_: PadHolder) -> list[Prompt]:
    """What the people in a hall copy to enroll."""
    return [Prompt(**each._asdict()) for each in PROMPTS]


@router.get("/halls")
def list_the_halls(console: Console, _: Administrator) -> list[Hall]:
    """The halls that have not ended."""
    found = recording.listing(console.site)
    return [Hall(id=it.id, name=it.name, group=it.group_name, started=iso_time(it.started_at)) for it in found]


@router.post("/halls", openapi_extra=UPLOAD, responses=gives(CheckedHall))
async def start_a_hall(
    console: Console,
    token: Administrator,
    request: Request,
    name: str,
    filename: FileName = "the seat plan",
    group: Annotated[str, Query(description="Whoever is confirmed joins this group.")] = "",
    dry_run: bool = False,
    column: Annotated[list[str] | None, Query(description="Which column is which, as `pen=Stylo`.")] = None,
) -> Response:
    """Start recording with every pen in a seat plan, which is sent as the body."""
    content = await request.body()

    def start(site: Site) -> CheckedHall:
        plan = read_seat_plan(site, filename, content, parse_choices(column or ()))
        found = recording.check(site, name, plan)
        return CheckedHall(
            id=None if dry_run else recording.start(site, name, plan, group).id,
            faults=found.faults,
            warnings=[*found.warnings, *plan.notes],
            new_names=plan.unknown,
            rows=[sittings.PlanRow(line, *seat) for line, seat in zip(plan.lines, plan.seats, strict=True)],
            headings=plan.headings,
            columns=plan.columns,
        )

    return as_json(await console.change(token, start))


@router.get("/halls/{hall}", responses=gives(HallSeats))
async def show_a_halls_progress(console: Console, name: Name) -> Response:
    """How far each person has come, and which manners they lack."""
    hall = await run_in_threadpool(progress, console.site, name)
    return as_json(HallSeats(hall, not (await console.board.fleet()).trouble))


@router.post("/halls/{hall}/confirm")
async def confirm_a_hall(console: Console, token: Administrator, name: Name, form: Confirmation) -> Outcome:
    """Enroll their ink, vouching that they wrote it. Ink that a check doubts is held back. It may take minutes."""
    hall = await run_in_threadpool(progress, console.site, name)
    wanted = set(confirming.with_enough_ink(hall, form.complete_only) if form.seats is None else form.seats)
    # A pen in a browser may still hold some of its ink.
    shortfalls = await asyncio.gather(*(console.pens.collect_ink(it.pen) for it in hall.seats if it.id in wanted))
    outcome = _outcome(*await console.change(token, lambda site: confirming.confirm(site, name, wanted)))
    outcome.warnings += filter(None, shortfalls)
    return outcome


@router.delete("/halls/{hall}", status_code=204)
async def end_a_hall(console: Console, token: Administrator, name: Name) -> None:
    """Free every pen, and delete the ink that is not confirmed."""
    await console.change(token, lambda site: recording.end(site, name))


@router.post("/halls/{hall}/seats", status_code=204)
async def add_to_a_hall(console: Console, token: Administrator, name: Name, form: Latecomer) -> None:
    """Start recording someone who is not in the plan."""
    await console.change(token, lambda site: recording.add(site, name, Seat(form.candidate, form.pen, form.seat)))


@router.delete("/halls/{hall}/seats/{seat}", status_code=204)
async def remove_from_a_hall(console: Console, token: Administrator, name: Name, seat: Key) -> None:
    """Take someone out of the hall, and delete their unconfirmed ink."""
    await console.change(token, lambda site: recording.remove(site, name, seat))


@router.post("/halls/{hall}/seats/{seat}/resume", status_code=204)
async def go_on_recording(console: Console, token: Administrator, name: Name, seat: Key, form: Resumption) -> None:
    """For someone whose pen has stopped, or who is to add to their profile."""
    await console.change(token, lambda site: recording.resume(site, name, seat, form.pen, form.afresh))


@router.post("/halls/{hall}/seats/{seat}/vouch")
async def vouch_for_doubted_ink(console: Console, token: Administrator, name: Name, seat: Key) -> Outcome:
    """Enroll ink that a check held back, after looking at it."""
    return _outcome(*await console.change(token, lambda site: confirming.vouch(site, name, seat)))


@router.get("/halls/{hall}/seats/{seat}/ink", response_class=Response, responses=GIVES_SVG)
async def draw_unconfirmed_ink(console: Console, name: Name, seat: Key, part: Part = 0) -> Response:
    """About a page of what someone has written so far."""

    def draw() -> Response:
        parts = confirming.unconfirmed_ink(console.site, name, seat)
        return picture_of_part(console.site.installed_toolkit(), parts, part)

    return await console.read_ink(draw)


@router.get("/sittings/{sitting}/profile-ink", responses=gives(list[rehearsal_ink.SeatInk]))
def list_a_rehearsals_ink(console: Console, _: Administrator, name: sittings.Name) -> Response:
    """What each seat of a closed rehearsal could add to its candidate's profile."""
    return as_json(rehearsal_ink.offers(console.site, name))


@router.post("/sittings/{sitting}/profile-ink")
async def add_a_rehearsals_ink(
    console: Console, token: Administrator, name: sittings.Name, form: RehearsalSeats
) -> Outcome:
    """Add it to their profiles, vouching that each wrote their own. It may take minutes."""
    done = await console.change(token, lambda site: rehearsal_ink.add_to_profiles(site, name, form.watches))
    return _outcome(done, doubted=[])


def _outcome(enrollments: list[Enrollment], doubted: list[str]) -> Outcome:
    warnings = [f"{done.name}: {warning.message}" for done in enrollments for warning in done.warnings]
    refusals = [f"{done.name}: {done.refused}" for done in enrollments if done.refused]
    return Outcome(enrolled=[it.name for it in enrollments if it.added], doubted=doubted, warnings=refusals + warnings)
