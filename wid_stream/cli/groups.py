from typing import Annotated

import typer

from wid_stream.cli.common import AsJson, Columns, Config, Data, DryRun, counted, group, note, open_site, say, table

app = group("Put writers into groups, and give them routes.")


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
