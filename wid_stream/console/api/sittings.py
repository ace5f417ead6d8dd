"""The routes about a sitting as a whole."""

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
from wid_stream.exams import sittings
from wid_stream.exams.dry_run import PlanCheck, check_plan
from wid_stream.exams.error_rates import rehearsal_outcome
from wid_stream.exams.report import SittingReport, alert_queue, sitting_report
from wid_stream.exams.report_csv import as_csv
from wid_stream.exams.seat_plan import read_seat_plan
from wid_stream.site import Site
from wid_stream.tables import parse_choices

router = APIRouter(tags=["Sittings"])


class Sitting(BaseModel):
    """One exam or rehearsal."""

    id: int
    name: str
    state: str
    rehearsal: bool
    held: bool


class PlanRow(msgspec.Struct):
    """A seat as it was read, with its place in the file."""

    row: str
    candidate: str
    pen: str
    seat: str


class CheckedPlan(PlanCheck):
    """A seat plan as it was read and checked. `id` is the new sitting's, or null after a dry run."""

    id: int | None
    false_alarms_expected: float  # the forecast's higher figure
    notes: list[str]  # what was left out, or may have been misread
    rows: list[PlanRow]
    headings: list[str]  # all that the plan's header has
    columns: dict[str, list[str]]  # the headings that were used, by role


class Seats(msgspec.Struct):
    """A sitting as it stands. `queue` has its alerts' ids, in the order in which to look at them."""

    report: SittingReport
    queue: list[str]
    rehearsal_outcome: str | None
    taking_ink: bool


class Hold(Form):
    """Whether the evidence is kept past its time."""

    held: bool
    delete_now: bool = Field(False, description="Needed to release a hold once that deletes the evidence at once.")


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


@router.post("/sittings", openapi_extra=UPLOAD, responses=gives(CheckedPlan))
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
) -> Response:
    """From a seat plan, sent as the body: CSV or a workbook with the columns candidate, pen and seat."""
    content = await request.body()

    def make(site: Site) -> CheckedPlan:
        plan, key = read_seat_plan(site, filename, content, parse_choices(column or ())), None
        found = check_plan(site, name, plan, hours)
        if not dry_run:
            key = sittings.create(site, name, plan, rehearsal, keep_days).id
        return CheckedPlan(
            **msgspec.structs.asdict(found),
            id=key,
            notes=plan.notes,
            rows=[PlanRow(row=line, **seat._asdict()) for line, seat in zip(plan.lines, plan.seats, strict=True)],
            headings=plan.headings,
            columns=plan.columns,
            false_alarms_expected=found.forecast.high,
        )

    return as_json(await console.change(token, make))


@router.get("/sittings/{sitting}", responses=gives(Seats))
async def show_every_seat(console: Console, name: Name) -> Response:
    """Each seat's state and alerts, as they stand."""
    report = await run_in_threadpool(sitting_report, console.site, name)
    outcome = rehearsal_outcome(report) if report.rehearsal else None
    queue = [alert.id for _, alert in alert_queue(report)]
    return as_json(Seats(report, queue, outcome, not (await console.board.fleet()).trouble))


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


@router.put("/sittings/{sitting}/hold", status_code=204)
async def hold_the_evidence(console: Console, token: Administrator, name: Name, form: Hold) -> None:
    """Keep the evidence past its time, as for an appeal; or let it expire again."""
    await console.change(token, lambda site: sittings.hold(site, name, form.held, form.delete_now))


@router.delete("/sittings/{sitting}", status_code=204)
async def delete_a_sitting(console: Console, token: Administrator, name: Name) -> None:
    """Delete a sitting that is not open, with its evidence."""
    await console.change(token, lambda site: sittings.delete(site, name))
