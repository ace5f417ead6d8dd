"""`wid-stream groups`: who is in which group, and when a group's writers are erased."""

from datetime import date
from typing import Annotated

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

app = group("Put writers into groups, give them routes, and erase a group now or on a date.")
Name = Annotated[str, typer.Argument(metavar="GROUP")]
LastDay = Annotated[str, typer.Argument(metavar="DATE", help="The last day to keep them, as 2030-09-30, or `never`.")]


def parse_last_day(text: str) -> date | None:
    """A date as it is typed, or None for `never`."""
    try:
        return None if text == "never" else date.fromisoformat(text)
    except ValueError:
        raise UserError(f"{text!r} is no date; write the year, month and day, as 2030-09-30, or `never`") from None


def expiry_in_words(day: date | None) -> str:
    """What a last day means."""
    return f"erased after {day} (UTC), once no sitting has them" if day else "kept until someone erases them"


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List each group's writers."""
    from wid_stream.db.groups import members

    rows = [(name, writer) for name, writers in members(open_site(data, config).store).items() for writer in writers]
    table(("group", "writer"), rows, as_json)


@app.command("set")
def set_(
    writer: str,
    groups: Annotated[list[str] | None, typer.Option("--group", help="May be repeated; '' clears.")] = None,
    route: Annotated[str | None, typer.Option(help="Where their ink is republished; '' clears.")] = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Set one writer's groups, their route, or both."""
    from wid_stream.writers.grouping import Grouping, set_writers

    if groups is None and route is None:
        raise typer.BadParameter("give --group, --route or both")
    set_writers(open_site(data, config), [Grouping(writer, groups, route)])
    say(f"changed {writer}")


@app.command("import")
def import_(
    file: Annotated[str, typer.Argument(help="CSV or a workbook with the columns writer, and group or route.")],
    columns: Columns = None,
    dry_run: DryRun = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Set the groups and routes of the writers in a list. Writers who are not in it keep theirs."""
    from wid_stream.db import writers
    from wid_stream.tables import parse_choices
    from wid_stream.writers.group_list import read_group_list
    from wid_stream.writers.grouping import set_writers

    site = open_site(data, config)
    groupings, remarks = read_group_list(writers.names(site.store).values(), file, chosen=parse_choices(columns or ()))
    for remark in remarks:
        note(f"note: {remark}")
    kept = "(unchanged)"
    rows = [
        (name, kept if groups is None else ", ".join(groups), kept if route is None else route)
        for name, groups, route in groupings
    ]
    table(("writer", "groups", "route"), rows)
    if not dry_run:
        set_writers(site, groupings)
    say(f"{'would change' if dry_run else 'changed'} {counted(len(groupings), 'writer')}")


@app.command()
def expire(name: Name, last_day: LastDay, data: Data = None, config: Config = None) -> None:
    """Have the daemon erase a group's present writers after a date."""
    from wid_stream.writers import cohorts

    day = parse_last_day(last_day)
    changed = cohorts.keep_group_through(open_site(data, config), name, day)
    say(f"{counted(changed, 'writer')} will be {expiry_in_words(day)}")


@app.command()
def expiries(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List when each group's writers expire, and note who is overdue."""
    from wid_stream.writers import cohorts

    site = open_site(data, config)
    rows = [
        (cohort.name, writers, str(day or "never"))
        for cohort in cohorts.listing(site)
        for day, writers in cohort.kept_through.items()
    ]
    table(("group", "writers", "last_day"), rows, as_json)
    for writer, reason in cohorts.overdue(site):
        note(f"note: {writer} has expired, but {reason}")


@app.command()
def erase(name: Name, yes: Yes = False, dry_run: DryRun = False, data: Data = None, config: Config = None) -> None:
    """Erase every writer in a group for good. Those under a hold, or in a sitting that is not over, follow later."""
    from wid_stream.writers import cohorts

    site = open_site(data, config)
    outcome = cohorts.plan_erasure(site, name)
    for warning in outcome.warnings:
        note(f"warning: {warning}")
    if not (yes or dry_run):
        everyone = counted(len(outcome.erased) + len(outcome.waiting), "writer")
        question = f"Erase the {everyone} in {name!r}, and all their ink? This cannot be undone."
        typer.confirm(question, abort=True, err=True)
    if not dry_run:
        outcome = cohorts.erase_group(site, name)
    for writer in outcome.erased:
        say(f"{'would erase' if dry_run else 'erased'} {writer}")
    for writer, reason in outcome.waiting:
        say(f"not erased yet: {writer}, since {reason}; a running daemon erases them once no sitting has them")
