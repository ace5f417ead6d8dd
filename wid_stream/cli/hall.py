"""`wid-stream hall`: enrolling everyone in a seat plan at once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import (
    AsJson,
    Columns,
    Config,
    Data,
    DryRun,
    Yes,
    counted,
    group,
    note,
    open_site,
    require_suffix,
    say,
    table,
)
from wid_stream.cli.enroll import report_each
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.exams.halls.confirming import Confirmed
    from wid_stream.site import Site

app = group("Enroll a whole hall from its seat plan, with live pens. The daemon must be running.")
Name = Annotated[str, typer.Argument(metavar="HALL")]
Candidate = Annotated[str, typer.Argument(metavar="CANDIDATE")]


@app.command()
def prompts() -> None:
    """Print what to copy, for a slide or a handout."""
    from wid_stream.writers.prompts import PROMPTS

    for number, prompt in enumerate(PROMPTS, 1):
        print(f"{number}. {prompt.title} ({prompt.minutes:g} minutes)\n{prompt.instruction}\n\n{prompt.text}\n")


@app.command()
def start(
    name: Name,
    plan: Annotated[str, typer.Argument(help="CSV or a workbook with the columns candidate, pen and seat.")],
    cohort: Annotated[str, typer.Option("--group", metavar="GROUP", help="Whoever is confirmed joins this.")] = "",
    columns: Columns = None,
    dry_run: DryRun = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Start recording with every pen in a seat plan. The ink counts only once it is confirmed."""
    from wid_stream.exams.halls import recording
    from wid_stream.exams.seat_plan import read_seat_plan
    from wid_stream.tables import parse_choices

    site = open_site(data, config)
    read = read_seat_plan(site, plan, chosen=parse_choices(columns or ()))
    if dry_run:
        table(("row", "candidate", "pen", "seat"), [(at, *it) for at, it in zip(read.lines, read.seats, strict=True)])
    found = recording.check(site, name, read)
    for remark in (*read.notes, *found.warnings):
        note(f"note: {remark}")
    for fault in found.faults:
        say(f"must be mended: {fault}")
    if found.faults:
        hint = "" if read.columns else "name its columns with --column ROLE=HEADING"
        raise UserError("there are faults to mend, so no pen was started", hint)
    if not dry_run:
        recording.start(site, name, read, cohort)
    say(f"{'would start' if dry_run else 'started'} {counted(len(read.seats), 'pen')}")


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the halls that have not ended."""
    from wid_stream.exams.halls import recording
    from wid_stream.wire import iso_time

    rows = [(it.name, it.group_name, iso_time(it.started_at)) for it in recording.listing(open_site(data, config))]
    table(("hall", "group", "started"), rows, as_json)


@app.command()
def status(name: Name, as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """Show how far each person has come, and which manners they lack."""
    from wid_stream.exams.halls.progress import progress

    rows = [
        (it.seat, it.candidate, it.pen, it.state, it.characters, ", ".join(it.lacks), " ".join(it.doubts))
        for it in progress(open_site(data, config), name).seats
    ]
    table(("seat", "candidate", "pen", "state", "characters", "lacks", "doubts"), rows, as_json)


@app.command()
def confirm(
    name: Name,
    candidates: Annotated[
        list[str] | None, typer.Argument(metavar="[CANDIDATE]...", help="Only these, even if they wrote little.")
    ] = None,
    complete_only: Annotated[bool, typer.Option("--complete-only", help="Leave out whoever lacks a manner.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Enroll everyone with enough ink, vouching that they wrote it. Ink that a check doubts is held back."""
    from wid_stream.exams.halls import confirming
    from wid_stream.exams.halls.progress import progress

    if candidates and complete_only:
        raise typer.BadParameter("give candidates or --complete-only, but not both")
    site = open_site(data, config)
    wanted = candidates or confirming.with_enough_ink(progress(site, name), complete_only)
    _report(site, name, confirming.confirm(site, name, wanted))


@app.command()
def ink(
    name: Name,
    candidate: Candidate,
    out: Annotated[Path, typer.Argument(metavar="FILE.html")],
    data: Data = None,
    config: Config = None,
) -> None:
    """Draw someone's unconfirmed ink, to look at in a browser."""
    from wid_stream.engine.picture import pictures
    from wid_stream.exams.halls.confirming import unconfirmed_ink

    require_suffix("FILE", out, ".html", ".htm")
    site = open_site(data, config)
    if not (parts := unconfirmed_ink(site, name, candidate)):
        raise UserError(f"{candidate!r} has no unconfirmed ink")
    drawings = "<hr>".join(pictures(site.installed_toolkit(), parts))
    out.write_text(f'<!doctype html><meta charset="utf-8"><title>Ink</title>{drawings}', encoding="utf-8")
    say(f"wrote {out}")


@app.command()
def vouch(name: Name, candidate: Candidate, yes: Yes = False, data: Data = None, config: Config = None) -> None:
    """Enroll someone's doubted ink all the same, after looking at it with `hall ink`."""
    from wid_stream.exams.halls import confirming

    site = open_site(data, config)
    if not yes:
        typer.confirm(f"Have you looked at the ink, and is all of it by {candidate!r}?", abort=True, err=True)
    _report(site, name, confirming.vouch(site, name, candidate))


@app.command()
def resume(
    name: Name,
    candidate: Candidate,
    pen: Annotated[str, typer.Option(help="Another pen to go on with.")] = "",
    afresh: Annotated[bool, typer.Option("--afresh", help="First delete their unconfirmed ink.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Go on recording someone whose pen has stopped, or who is to add to their profile."""
    from wid_stream.exams.halls import recording

    recording.resume(open_site(data, config), name, candidate, pen, afresh)
    say(f"recording {candidate}")


@app.command()
def add(
    name: Name,
    candidate: Candidate,
    pen: str,
    seat: Annotated[str, typer.Option(help="The label of where they sit.")] = "",
    data: Data = None,
    config: Config = None,
) -> None:
    """Start recording someone who is not in the plan."""
    from wid_stream.exams.halls import recording
    from wid_stream.exams.seat_plan import Seat

    recording.add(open_site(data, config), name, Seat(candidate, pen, seat))
    say(f"recording {candidate}")


@app.command()
def remove(name: Name, candidate: Candidate, data: Data = None, config: Config = None) -> None:
    """Take someone out of the hall, and delete their unconfirmed ink."""
    from wid_stream.exams.halls import recording

    recording.remove(open_site(data, config), name, candidate)
    say(f"removed {candidate} from {name}")


@app.command()
def end(name: Name, yes: Yes = False, data: Data = None, config: Config = None) -> None:
    """Free every pen, and delete the ink that is not confirmed."""
    from wid_stream.exams.halls import recording
    from wid_stream.exams.halls.progress import progress

    site = open_site(data, config)
    if (left := [seat for seat in progress(site, name).seats if seat.state != "enrolled"]) and not yes:
        question = f"Not confirmed: {counted(len(left), 'candidate')}. Delete what they wrote, and end the hall?"
        typer.confirm(question, abort=True, err=True)
    recording.end(site, name)
    say(f"ended {name}")


def _report(site: Site, name: str, confirmed: Confirmed) -> None:
    from wid_stream.exams.halls.progress import progress

    enrolled_all = report_each(confirmed.enrollments)
    seats = progress(site, name).seats
    for seat in seats:
        if seat.candidate in confirmed.doubted:
            say(f"held back: {seat.candidate}. {' '.join(seat.doubts)} `wid-stream hall ink` draws it.")
    say(f"{sum(seat.state == 'enrolled' for seat in seats)} of {len(seats)} are enrolled")
    if not enrolled_all:
        raise typer.Exit(1)
