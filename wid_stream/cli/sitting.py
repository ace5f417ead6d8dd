import sys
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
    say,
    table,
)
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.exams.report import SittingReport

app = group("Watch an exam. An alert is a reason for a person to look, and never a finding of misconduct.")
Name = Annotated[str, typer.Argument(metavar="SITTING")]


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
    from wid_stream.exams.seat_plan import HEADINGS, read_seat_plan
    from wid_stream.tables import parse_choices

    site = open_site(data, config)
    checked = read_seat_plan(site, plan, chosen=parse_choices(columns or ()))
    for remark in checked.notes:
        note(f"note: {remark}")
    if dry_run and checked.seats:
        used = (f"{role} from {' or '.join(map(repr, headings))}" for role, headings in checked.columns.items())
        note(f"read {'; '.join(used)}")
        rows = [(line, *seat) for line, seat in zip(checked.lines, checked.seats, strict=True)]
        table(("row", "candidate", "pen", "seat"), rows)
    say(counted(len(checked.seats), "candidate"))
    for candidate in checked.unknown:
        say(f"not enrolled, so watched only for a change of hand: {candidate}")
    for candidate in checked.thin:
        say(f"thin profile, so more likely to draw a false alarm: {candidate}")
    for fault in checked.faults:
        say(f"must be mended: {fault}")
    expected = len(checked.seats) * hours * site.policy.false_alarms_per_hour
    say(
        f"false alarms to expect in {hours:g} hours: {expected:.2f} at the set rate, which only a rehearsal can confirm"
    )
    if checked.faults:
        hint = f"name its columns with --column ROLE=HEADING, where the roles are {', '.join(HEADINGS)}"
        raise UserError("the seat plan has faults, so no sitting was made", "" if checked.columns else hint)
    if not dry_run:
        sittings.create(site, name, checked, rehearsal, keep_days)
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
    rows = [(s.seat, s.candidate, s.pen, s.state, s.characters, len(s.alerts), s.remark) for s in report.seats]
    table(("seat", "candidate", "pen", "state", "characters", "alerts", "remark"), rows, as_json)


@app.command()
def alerts(name: Name, as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the alerts, with the ids that `review` takes."""
    rows = [
        (
            each.id,
            seat.seat,
            seat.candidate,
            each.alert,
            each.likely,
            each.raised,
            each.returned,
            each.review,
            each.note,
        )
        for seat in _report(name, data, config).seats
        for each in seat.alerts
    ]
    table(("id", "seat", "candidate", "alert", "likely", "raised", "returned", "review", "note"), rows, as_json)


@app.command()
def review(
    alert: str,
    confirm: Annotated[bool, typer.Option("--confirm/--dismiss", help="Whether the hand did differ.")],
    text: Annotated[str, typer.Option("--note", help="What you saw.")],
    data: Data = None,
    config: Config = None,
) -> None:
    """Record a person's judgement of an alert."""
    from wid_stream.exams.alerts import review

    review(open_site(data, config), alert, confirm, text)
    say(f"{'confirmed' if confirm else 'dismissed'} {alert}")


@app.command()
def move(
    name: Name,
    candidate: str,
    pen: Annotated[str | None, typer.Option(metavar="ID", help="Their pen from now on.")] = None,
    seat: Annotated[str | None, typer.Option(help="Their seat from now on.")] = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Replace a candidate's pen, or move them to another seat."""
    from wid_stream.exams import seats

    if pen is None and seat is None:
        raise typer.BadParameter("give --pen, --seat or both")
    if holder := seats.reseat(open_site(data, config), name, candidate, pen, seat):
        note(f"warning: {holder} had that pen, and is not watched until they are given another")
    say(f"moved {candidate}")


@app.command()
def exempt(
    name: Name,
    candidate: str,
    end: Annotated[bool, typer.Option("--end", help="Watch them again.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Neither score nor keep a candidate's ink from now on, as when they have a scribe."""
    from wid_stream.exams import seats

    seats.reseat(open_site(data, config), name, candidate, exempt=not end)
    say(f"{candidate} is {'watched again' if end else 'exempt'}")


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

    from wid_stream.exams.report import as_csv, rehearsal_outcome

    made = _report(name, data, config)
    as_json = as_json or bool(out and out.suffix.lower() == ".json")
    content = msgspec.json.encode(made) + b"\n" if as_json else as_csv(made)
    (out.write_bytes if out else sys.stdout.buffer.write)(content)
    note(rehearsal_outcome(made) if made.rehearsal else made.caution)


@app.command()
def replay(name: Name, data: Data = None, config: Config = None) -> None:
    """Judge the kept ink again, and check that it gives the same alerts."""
    from wid_stream.exams import replay

    seats = list(replay.replay(open_site(data, config), name))
    for seat in (differing := [each for each in seats if each.recorded != each.replayed]):
        say(f"{seat.candidate}: recorded {seat.recorded}, but the replay gives {seat.replayed}")
    if differing:
        raise UserError("the replay differs; has a candidate been erased, or is the daemon still catching up?")
    say(f"the replay of {counted(len(seats), 'seat')} gives the same alerts")


@app.command()
def hold(
    name: Name,
    release: Annotated[bool, typer.Option("--release", help="Let the evidence expire again.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Keep the evidence past its time, as for an appeal."""
    from wid_stream.exams import sittings

    sittings.hold(open_site(data, config), name, not release)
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


def _report(name: str, data: Path | None, config: Path | None) -> "SittingReport":
    from wid_stream.exams.report import sitting_report

    return sitting_report(open_site(data, config), name)
