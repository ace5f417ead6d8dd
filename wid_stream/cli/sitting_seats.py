"""The commands of `wid-stream sitting` that show and change one seat."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli.common import Config, Data, Yes, note, open_site, say

if TYPE_CHECKING:
    from wid_stream.exams.seats import SeatChange

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="SITTING")]


@app.command()
def show(name: Name, candidate: str, data: Data = None, config: Config = None) -> None:
    """Show one seat: its coverage, open questions, unverified stretches and history."""
    from wid_stream.exams.report import seat_report

    seat = seat_report(open_site(data, config), name, candidate)
    covered = seat.coverage
    say(f"{seat.candidate}, seat {seat.seat or 'none'}, pen {seat.pen or 'none'}: {seat.state}")
    say(
        f"characters: {covered.verified} verified, {covered.contradicted} contradicted, {covered.unverified} unverified"
    )
    for text in filter(None, [seat.remark, *(question.text for question in seat.questions)]):
        say(text)
    for alert in seat.alerts:
        say(f"alert {alert.id}: {alert.alert} at {alert.raised}, {alert.standing}, {alert.review}")
    for stretch in seat.unverified_stretches:
        say(f"unverified {stretch.id}: {stretch.characters} characters from {stretch.since}, since {stretch.cause}")
    for act in seat.history:
        say(act.describe())


@app.command()
def move(
    name: Name,
    candidate: str,
    pen: Annotated[str | None, typer.Option(metavar="ID", help="Their pen from now on.")] = None,
    seat: Annotated[str | None, typer.Option(help="Their seat from now on.")] = None,
    yes: Yes = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Replace a candidate's pen, or move them to another seat."""
    from wid_stream.exams.seats import reseat

    if pen is None and seat is None:
        raise typer.BadParameter("give --pen, --seat or both")
    site = open_site(data, config)
    _with_warnings(lambda dry_run: reseat(site, name, candidate, pen, seat, dry_run=dry_run), yes)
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
    from wid_stream.exams.seats import reseat

    reseat(open_site(data, config), name, candidate, exempt=not end)
    say(f"{candidate} is {'watched again' if end else 'exempt'}")


@app.command()
def add(
    name: Name,
    candidate: str,
    pen: Annotated[str, typer.Option(metavar="ID", help="Their pen.")],
    seat: Annotated[str, typer.Option(help="Their seat.")] = "",
    instead_of: Annotated[str | None, typer.Option(metavar="CANDIDATE", help="Who was listed by mistake.")] = None,
    yes: Yes = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Add a candidate to a sitting that is planned or open, or correct who sits at a seat."""
    from wid_stream.exams.seats import add_candidate

    site = open_site(data, config)
    _with_warnings(lambda dry_run: add_candidate(site, name, candidate, pen, seat, instead_of, dry_run), yes)
    say(f"added {candidate}")


@app.command()
def remove(name: Name, candidate: str, data: Data = None, config: Config = None) -> None:
    """Take a candidate out of a sitting, if their pen has sent nothing."""
    from wid_stream.exams.seats import remove_candidate

    remove_candidate(open_site(data, config), name, candidate)
    say(f"removed {candidate}")


def _with_warnings(change: Callable[[bool], SeatChange], yes: bool) -> None:
    """A person at a terminal is asked first. A script is only warned, since the change shows and can be undone."""
    warnings = change(True).warnings
    for warning in warnings:
        note(f"warning: {warning}")
    if warnings and not yes and sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)
    change(False)
