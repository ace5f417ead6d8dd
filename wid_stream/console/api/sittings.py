from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from wid_stream.console.api.common import (
    UPLOAD,
    Administrator,
    Console,
    FileName,
    Form,
    Key,
    Staff,
    as_json,
    download,
    gives,
    missing,
)
from wid_stream.exams import alerts, seats, sittings
from wid_stream.exams.report import SittingReport, as_csv, rehearsal_outcome, sitting_report
from wid_stream.exams.seat_plan import read_seat_plan
from wid_stream.site import Site
from wid_stream.tables import parse_choices

router = APIRouter(tags=["Sittings"])


class Sitting(BaseModel):
    id: int
    name: str
    state: str
    rehearsal: bool
    held: bool


class PlanRow(BaseModel):
    """A seat as it was read, with its place in the file."""

    row: str
    candidate: str
    pen: str
    seat: str


class CheckedPlan(BaseModel):
    id: int | None = Field(description="The new sitting, or null after a dry run.")
    candidates: int
    faults: list[str] = Field(description="Each must be mended before the sitting can be made.")
    unknown: list[str] = Field(description="Not enrolled, so watched only for a change of hand.")
    thin: list[str] = Field(description="With less than a full profile, so more likely to draw a false alarm.")
    false_alarms_expected: float
    notes: list[str] = Field(description="What was left out, or may have been misread.")
    rows: list[PlanRow]
    headings: list[str] = Field(description="All that the plan's header has.")
    columns: dict[str, list[str]] = Field(description="The headings that were used, by role.")


class Seats(msgspec.Struct):
    report: SittingReport
    rehearsal_outcome: str | None
    taking_ink: bool


class Reseating(Form):
    pen: str | None = None
    seat: Annotated[str, Field(max_length=100)] | None = None
    exempt: bool | None = None


class Reseated(BaseModel):
    left_without_a_pen: str | None


class Hold(Form):
    held: bool


class Review(Form):
    confirmed: bool = Field(description="Whether the hand did differ.")
    note: str = Field(max_length=4000)


def _name_of(console: Console, _: Staff, sitting: Key) -> str:
    for each in sittings.listing(console.site):
        if each.id == sitting:
            return each.name
    raise missing("sitting")


Name = Annotated[str, Depends(_name_of)]


@router.get("/sittings")
def list_the_sittings(console: Console, _: Staff) -> list[Sitting]:
    """Each is `planned`, `open` or `closed`."""
    return [Sitting(**each._asdict(), state=each.state) for each in sittings.listing(console.site)]


@router.post("/sittings", openapi_extra=UPLOAD)
async def make_a_sitting(
    console: Console,
    token: Staff,
    request: Request,
    name: str,
    filename: FileName = "the seat plan",
    hours: Annotated[float, Query(gt=0, le=1000, description="For the false alarms to expect.")] = 2,
    keep_days: Annotated[float, Query(gt=0, le=36_500)] = sittings.KEEP_DAYS,
    rehearsal: bool = False,
    dry_run: bool = False,
    column: Annotated[list[str] | None, Query(description="Which column is which, as `pen=Stylo`.")] = None,
) -> CheckedPlan:
    """From a seat plan, sent as the body: CSV or a workbook with the columns candidate, pen and seat."""
    content = await request.body()

    def make(site: Site) -> CheckedPlan:
        plan, key = read_seat_plan(site, filename, content, parse_choices(column or ())), None
        if not dry_run:
            key = sittings.create(site, name, plan, rehearsal, keep_days).id
        return CheckedPlan(
            id=key,
            candidates=len(plan.seats),
            faults=plan.faults,
            unknown=plan.unknown,
            thin=plan.thin,
            notes=plan.notes,
            rows=[PlanRow(row=line, **seat._asdict()) for line, seat in zip(plan.lines, plan.seats, strict=True)],
            headings=plan.headings,
            columns=plan.columns,
            false_alarms_expected=round(len(plan.seats) * hours * site.policy.false_alarms_per_hour, 2),
        )

    return await console.change(token, make)


@router.get("/sittings/{sitting}", responses=gives(Seats))
async def show_every_seat(console: Console, name: Name) -> Response:
    """Each seat's state and alerts, as they stand."""
    report = await run_in_threadpool(sitting_report, console.site, name)
    outcome = rehearsal_outcome(report) if report.rehearsal else None
    return as_json(Seats(report, outcome, not (await console.board.fleet()).trouble))


@router.get("/sittings/{sitting}/report", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def download_the_report(console: Console, name: Name, format: Literal["csv", "json"] = "csv") -> Response:
    """As `wid-stream sitting report` writes it. The CSV is safe to open in a spreadsheet."""
    report = sitting_report(console.site, name)
    if format == "json":
        return download(msgspec.json.encode(report), f"{name}.json", "application/json")
    return download(as_csv(report), f"{name}.csv", "text/csv")


@router.post("/sittings/{sitting}/open", status_code=204)
async def open_a_sitting(console: Console, token: Staff, name: Name) -> None:
    """Start watching. The profiles, models and thresholds are fixed from here on."""
    await console.change(token, lambda site: sittings.open_(site, name))


@router.post("/sittings/{sitting}/close", status_code=204)
async def close_a_sitting(console: Console, token: Staff, name: Name) -> None:
    """Stop watching. It cannot be opened again."""
    await console.change(token, lambda site: sittings.close(site, name))


@router.patch("/sittings/{sitting}/seats/{watch}")
async def change_a_seat(console: Console, token: Staff, name: Name, watch: Key, form: Reseating) -> Reseated:
    """Replace the pen, move the candidate, or exempt them, from now on. Whoever had that pen is left with none."""
    holder = await console.change(token, lambda site: seats.reseat(site, name, watch, form.pen, form.seat, form.exempt))
    return Reseated(left_without_a_pen=holder)


@router.put("/alerts/{watch}/{count}/review", status_code=204)
async def review_an_alert(console: Console, token: Staff, watch: Key, count: Key, form: Review) -> None:
    """Record a person's judgement. An alert's id is `watch/count`."""
    await console.change(token, lambda site: alerts.review(site, f"{watch}/{count}", form.confirmed, form.note))


@router.put("/sittings/{sitting}/hold", status_code=204)
async def hold_the_evidence(console: Console, token: Administrator, name: Name, form: Hold) -> None:
    """Keep the evidence past its time, as for an appeal; or let it expire again."""
    await console.change(token, lambda site: sittings.hold(site, name, form.held))


@router.delete("/sittings/{sitting}", status_code=204)
async def delete_a_sitting(console: Console, token: Administrator, name: Name) -> None:
    """Delete a sitting that is not open, with its evidence."""
    await console.change(token, lambda site: sittings.delete(site, name))
