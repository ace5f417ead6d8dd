"""`wid-stream sitting`: the commands about a sitting as a whole."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli import sitting_alerts, sitting_rehearsal, sitting_seats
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
    say,
    table,
)
from wid_stream.cli.sitting_seats import Name
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.exams.report import SittingReport

app = group("Watch an exam. An alert is a reason for a person to look, and never a finding of misconduct.")
app.add_typer(sitting_seats.app)
app.add_typer(sitting_alerts.app)
app.add_typer(sitting_rehearsal.app)


@app.command()
def create(
    name: Name,
    plan: Annotated[str, typer.Argument(help="CSV or a workbook with the columns candidate, pen and seat.")],
    columns: Columns = None,
    hours: Annotated[float, typer.Option(min=0, help="The exam's length, for the false alarms to expect.")] = 2.0,
    keep_days: Annotated[float, typer.Option(help="How long evidence is kept after the close.")] = 30,
    rehearsal: Annotated[bool, typer.Option("--rehearsal", help="Everyone is honest: measure false alarms.")] = False,
    dry_run: DryRun = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Make a sitting from a seat plan."""
    from wid_stream.exams import sittings
    from wid_stream.exams.dry_run import check_plan
    from wid_stream.exams.seat_plan import HEADINGS, read_seat_plan
    from wid_stream.tables import parse_choices

    site = open_site(data, config)
    read = read_seat_plan(site, plan, chosen=parse_choices(columns or ()))
    for remark in read.notes:
        note(f"note: {remark}")
    if dry_run and read.seats:
        used = (f"{role} from {' or '.join(map(repr, headings))}" for role, headings in read.columns.items())
        note(f"read {'; '.join(used)}")
        rows = [(line, *seat) for line, seat in zip(read.lines, read.seats, strict=True)]
        table(("row", "candidate", "pen", "seat"), rows)
    found = check_plan(site, name, read, hours)
    say(counted(found.candidates, "candidate"))
    for candidate in found.unknown:
        say(f"not enrolled, so watched only for a change of hand: {candidate}")
    for candidate in found.thin:
        say(f"thin profile, so more likely to draw a false alarm: {candidate}")
    for manner, candidates in found.lacking.items():
        if candidates:
            say(f"lacks the manner {manner}, so such ink may go unverified or draw an alert: {'; '.join(candidates)}")
    for warning in found.warnings:
        say(f"warning: {warning}")
    for fault in found.faults:
        say(f"must be mended: {fault}")
    say(found.forecast.text)
    if found.faults:
        hint = f"name its columns with --column ROLE=HEADING, where the roles are {', '.join(HEADINGS)}"
        raise UserError("there are faults to mend, so no sitting was made", "" if read.columns else hint)
    if not dry_run:
        sittings.create(site, name, read, rehearsal, keep_days)
        say(f"created {name}; `wid-stream sitting open` starts it")


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the sittings."""
    from wid_stream.exams import sittings

    found = sittings.listing(open_site(data, config))
    rows = [(each.name, each.state, each.rehearsal, each.held) for each in found]
    table(("sitting", "state", "rehearsal", "held"), rows, as_json)


@app.command("open")
def open_(name: Name, data: Data = None, config: Config = None) -> None:
    """Start watching. The profiles, models and thresholds are fixed from here on."""
    from wid_stream.exams import sittings

    sittings.open_(open_site(data, config), name)
    say(f"{name} is open")


@app.command()
def status(name: Name, as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """Show every seat's state."""
    report = _report(name, data, config)
    rows = [
        (
            *(seat.seat, seat.candidate, seat.pen, seat.state, seat.characters, len(seat.alerts)),
            *(seat.coverage.verified, " ".join(question.text for question in seat.questions), seat.remark),
        )
        for seat in report.seats
    ]
    table(
        ("seat", "candidate", "pen", "state", "characters", "alerts", "verified", "questions", "remark"), rows, as_json
    )


@app.command()
def close(name: Name, data: Data = None, config: Config = None) -> None:
    """Stop watching. Ink that was written before now, and says so, is still taken."""
    from wid_stream.exams import sittings

    sittings.close(open_site(data, config), name)
    say(f"{name} is closed")


@app.command()
def report(
    name: Name,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, and not to standard output.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON, and not CSV.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Report on every seat, as CSV or JSON."""
    import msgspec

    from wid_stream.exams.error_rates import rehearsal_outcome
    from wid_stream.exams.report import PENDING
    from wid_stream.exams.report_csv import as_csv

    made = _report(name, data, config)
    as_json = as_json or bool(out and out.suffix.lower() == ".json")
    content = msgspec.json.encode(made) + b"\n" if as_json else as_csv(made)
    (out.write_bytes if out else sys.stdout.buffer.write)(content)
    if out:
        note(f"wrote {out}")
    if made.analysis_pending:
        note(f"warning: {PENDING}")
    note(rehearsal_outcome(made) if made.rehearsal else made.caution)


@app.command()
def replay(name: Name, data: Data = None, config: Config = None) -> None:
    """Judge the kept ink again, and check that it gives the same alerts."""
    from wid_stream.exams import replay

    seats = list(replay.replay(open_site(data, config), name))
    for seat in (differing := [each for each in seats if each.recorded != each.replayed]):
        say(f"{seat.candidate}: recorded {seat.recorded}, but the replay gives {seat.replayed}")
    if any(each.other_models for each in differing):
        raise UserError("the replay differs, as it may: the recorded alerts came from other models")
    if differing:
        raise UserError("the replay differs; has a candidate been added or erased, or is the daemon still catching up?")
    say(f"the replay of {counted(len(seats), 'seat')} gives the same alerts")


@app.command()
def hold(
    name: Name,
    release: Annotated[bool, typer.Option("--release", help="Let the evidence expire again.")] = False,
    yes: Yes = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Keep the evidence past its time, as for an appeal."""
    from wid_stream.exams import sittings

    site = open_site(data, config)
    sitting = sittings.named(site, name)
    if release and sitting.held and sitting.is_past_keep_time() and not yes:
        question = f"The time to keep {name!r} has passed, so all its evidence is deleted at once. Release the hold?"
        yes = typer.confirm(question, abort=True, err=True)
    sittings.hold(site, name, not release, delete_now=yes)
    say(f"the evidence of {name} is {'no longer' if release else 'now'} under a hold")


@app.command()
def delete(name: Name, yes: Yes = False, data: Data = None, config: Config = None) -> None:
    """Delete a sitting that is not open, with its evidence."""
    from wid_stream.exams import sittings

    site = open_site(data, config)
    sittings.named(site, name, "planned", "closed")
    if not yes:
        typer.confirm(f"Delete {name!r} and all its evidence?", abort=True, err=True)
    sittings.delete(site, name)
    say(f"deleted {name}")


def _report(name: str, data: Path | None, config: Path | None) -> SittingReport:
    from wid_stream.exams.report import sitting_report

    return sitting_report(open_site(data, config), name)
