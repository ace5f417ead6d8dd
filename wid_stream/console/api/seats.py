"""The routes about one seat of a sitting: changing it, and following up its alerts."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from wid_stream.console.api.common import UPLOAD, Console, FileName, Form, Key, Staff, as_json, download, gives
from wid_stream.console.api.sittings import Name
from wid_stream.exams import alerts, seats, spot_checks
from wid_stream.exams.evidence.appeal import appeal_pack
from wid_stream.exams.spot_checks import SpotResult
from wid_stream.plugin.ink_files import read_ink
from wid_stream.site import Site

router = APIRouter(tags=["Sittings"])

LONGEST_NOTE = 4000
DryRun = Annotated[bool, Query(description="Only give the warnings, and change nothing.")]
About = Annotated[str, Query(max_length=40, description="The id of an alert, or of an unverified stretch.")]


class Reseating(Form):
    """What is to change. An empty pen or seat means none."""

    pen: str | None = None
    seat: str | None = None
    exempt: bool | None = None


class NewCandidate(Form):
    """Someone who was missing from the seat plan."""

    candidate: str
    pen: str
    seat: str = ""
    instead_of: int | None = Field(None, description="The `watch` of someone who was listed here by mistake.")


class Reseated(BaseModel):
    """What a change of seats does beyond what was asked for."""

    warnings: list[str]
    left_without_a_pen: str | None


class Review(Form):
    """A person's judgement of an alert."""

    confirmed: bool = Field(description="Whether the hand did differ.")
    note: str = Field(max_length=LONGEST_NOTE)


class Finishing(Form):
    """How a spot check at the seat ends."""

    note: str = Field("", max_length=LONGEST_NOTE)
    abandon: bool = False


@router.post("/sittings/{sitting}/seats")
async def add_a_candidate(
    console: Console, token: Staff, name: Name, form: NewCandidate, dry_run: DryRun = False
) -> Reseated:
    """Add a candidate to a sitting that is planned or open, or correct who sits at a seat."""

    def add(site: Site) -> seats.SeatChange:
        return seats.add_candidate(site, name, form.candidate, form.pen, form.seat, form.instead_of, dry_run)

    return Reseated(**(await console.change(token, add))._asdict())


@router.patch("/sittings/{sitting}/seats/{watch}")
async def change_a_seat(
    console: Console, token: Staff, name: Name, watch: Key, form: Reseating, dry_run: DryRun = False
) -> Reseated:
    """Replace the pen, move the candidate, or exempt them, from now on. Whoever had that pen or seat loses it."""

    def reseat(site: Site) -> seats.SeatChange:
        return seats.reseat(site, name, watch, form.pen, form.seat, form.exempt, dry_run)

    return Reseated(**(await console.change(token, reseat))._asdict())


@router.delete("/sittings/{sitting}/seats/{watch}", status_code=204)
async def remove_a_candidate(console: Console, token: Staff, name: Name, watch: Key) -> None:
    """Take a candidate out of a sitting, if their pen has sent nothing."""
    await console.change(token, lambda site: seats.remove_candidate(site, name, watch))


@router.put("/alerts/{watch}/{count}/review", status_code=204)
async def review_an_alert(console: Console, token: Staff, watch: Key, count: Key, form: Review) -> None:
    """Record a person's judgement. An alert's id is `watch/count`. Earlier reviews stay in the history."""
    await console.change(token, lambda site: alerts.review(site, f"{watch}/{count}", form.confirmed, form.note))


@router.post("/spot-checks", status_code=204)
async def start_a_spot_check(console: Console, token: Staff, about: About) -> None:
    """Take what the seat's pen sends from now on as a sample that the candidate is seen to write."""
    await console.change(token, lambda site: spot_checks.start(site, about))


@router.post("/seats/{watch}/spot-check/finish", responses=gives(SpotResult))
async def finish_a_spot_check(console: Console, token: Staff, watch: Key, form: Finishing) -> Response:
    """Compare the sample with the doubted ink. A match clears the doubt."""
    async with console.reading:
        result = await console.change(token, lambda site: spot_checks.finish(site, watch, form.note, form.abandon))
    return as_json(result)


@router.post("/spot-checks/from-file", openapi_extra=UPLOAD, responses=gives(SpotResult))
async def spot_check_from_a_file(
    console: Console,
    token: Staff,
    request: Request,
    about: About,
    filename: FileName = "upload",
    note: Annotated[str, Query(max_length=LONGEST_NOTE)] = "",
) -> Response:
    """The same with an ink file, sent as the body, during the sitting or after it. The ink is kept as evidence."""
    content = await request.body()

    def check(site: Site) -> SpotResult:
        return spot_checks.from_file(site, about, read_ink(filename, content, site.plugins).strokes, note)

    async with console.reading:
        return as_json(await console.change(token, check))


@router.get(
    "/sittings/{sitting}/seats/{watch}/appeal",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
async def download_an_appeal_pack(
    console: Console,
    token: Staff,
    name: Name,
    watch: Key,
    for_candidate: Annotated[bool, Query(description="A copy that names nobody else.")] = False,
) -> Response:
    """A seat's ink, scores, history and digests, with the measured error rates."""
    pack = await console.read_ink(lambda: appeal_pack(console.site_of(token), name, watch, for_candidate))
    return download(pack, f"appeal-{watch}.zip", "application/zip")
