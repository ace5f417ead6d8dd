"""The commands of `wid-stream sitting` that follow up a doubt: reviews, spot checks and appeal packs."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.common import AsJson, Config, Data, Yes, note, open_site, say, say_json, table
from wid_stream.cli.sitting_seats import Name
from wid_stream.errors import UserError

app = typer.Typer()


@app.command()
def alerts(name: Name, as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the alerts with their ids: those that wait for a person first, and the strongest first among them."""
    from wid_stream.exams.report import alert_queue, sitting_report

    shown = "alert", "likely", "raised", "returned", "review", "note", "strength", "standing", "spot_check"
    rows = [
        (each.id, each.seat, seat.candidate, *(getattr(each, field) for field in shown), " ".join(each.remarks))
        for seat, each in alert_queue(sitting_report(open_site(data, config), name))
    ]
    table(("id", "seat", "candidate", *shown, "remarks"), rows, as_json)


@app.command()
def review(
    alert: str,
    confirm: Annotated[bool, typer.Option("--confirm/--dismiss", help="Whether the hand did differ.")],
    text: Annotated[str, typer.Option("--note", help="What you saw.")],
    yes: Yes = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Record a person's judgement of an alert. Earlier reviews stay in the history."""
    from wid_stream.exams.alerts import latest_review, review

    site = open_site(data, config)
    if (earlier := latest_review(site, alert)) and earlier.confirmed != confirm:
        note(f"warning: {earlier.actor} {'confirmed' if earlier.confirmed else 'dismissed'} it: {earlier.note}")
        if not yes and sys.stdin.isatty():
            typer.confirm("Reverse that?", abort=True, err=True)
    review(site, alert, confirm, text)
    say(f"{'confirmed' if confirm else 'dismissed'} {alert}")


@app.command()
def spot_check(
    about: Annotated[str, typer.Argument(metavar="ID", help="Of an alert, or of an unverified stretch.")],
    file: Annotated[str | None, typer.Argument(help="Ink that the candidate was seen to write.")] = None,
    finish: Annotated[bool, typer.Option("--finish", help="Compare what they have written since it began.")] = False,
    abandon: Annotated[bool, typer.Option("--abandon", help="End it with no comparison.")] = False,
    text: Annotated[str, typer.Option("--note", help="What you saw, and how you checked who they are.")] = "",
    as_json: AsJson = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Compare doubted ink with a few lines that the candidate writes while watched, at their seat or in a file."""
    import msgspec

    from wid_stream.exams import spot_checks
    from wid_stream.plugin.ink_files import read_ink

    if bool(file) + finish + abandon > 1:
        raise typer.BadParameter("give only one of a file, --finish and --abandon")
    site = open_site(data, config)
    if file:
        result = spot_checks.from_file(site, about, read_ink(file, plugins=site.plugins).strokes, text)
    elif finish or abandon:
        result = spot_checks.finish(site, spot_checks.watch_in(about), text, abandon)
    else:
        spot_checks.start(site, about)
        note("Check who they are, and watch them write three lines in the doubted manner. Then add --finish.")
        return
    if as_json:
        say_json(msgspec.to_builtins(result))
    else:
        say(f"{result.outcome}: {result.text}")


@app.command()
def appeal(
    name: Name,
    candidate: str,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip file to make.")],
    for_candidate: Annotated[bool, typer.Option("--for-candidate", help="A copy that names nobody else.")] = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Make an appeal pack: a seat's ink, scores, history and digests, with the measured error rates."""
    from wid_stream.exams.evidence.appeal import appeal_pack

    if out.exists():
        raise UserError(f"{out} exists already; name a new file")
    pack = appeal_pack(open_site(data, config), name, candidate, for_candidate)
    with os.fdopen(os.open(out, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(pack)
    say(f"wrote {out}; begin with appeal.html in it")
