"""`wid-stream sitting add-to-profiles`."""

from typing import Annotated

import typer

from wid_stream.cli.common import Config, Data, DryRun, Yes, counted, open_site, say, table
from wid_stream.cli.enroll import report_each
from wid_stream.cli.sitting_seats import Name

app = typer.Typer()


@app.command()
def add_to_profiles(
    name: Name,
    candidates: Annotated[list[str] | None, typer.Argument(metavar="[CANDIDATE]...", help="Only these.")] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Add a closed rehearsal's ink to its candidates' profiles, vouching that each wrote their own."""
    from wid_stream.exams import rehearsal_ink

    site = open_site(data, config)
    offered = rehearsal_ink.chosen(site, name, candidates or None)
    rows = [(each.seat, each.candidate, each.characters, each.verified, each.obstacle) for each in offered]
    table(("seat", "candidate", "characters", "verified", "left out"), rows)
    watches = [each.watch for each in offered if candidates or not each.obstacle]
    if dry_run or not watches:
        say("no ink was added")
        return
    if not yes:
        question = f"Was it supervised, so that you vouch for the ink of {counted(len(watches), 'candidate')}?"
        typer.confirm(question, abort=True, err=True)
    if not report_each(rehearsal_ink.add_to_profiles(site, name, watches)):
        raise typer.Exit(1)
