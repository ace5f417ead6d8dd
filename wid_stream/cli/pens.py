from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli.accounts import PasswordFile, Renew, add_accounts, revoke_accounts
from wid_stream.cli.common import AsJson, Columns, Config, Data, counted, group, note, open_site, say, table
from wid_stream.cli.enroll import report

app = group("Give pens accounts, limit them to a group, choose their recognizer, and enroll from them live.")
PenIds = Annotated[list[str] | None, typer.Argument(metavar="[PEN]...")]
PenList = Annotated[str | None, typer.Option("--from", metavar="FILE", help="CSV or a workbook, with a column 'pen'.")]


@app.command()
def add(
    pens: PenIds = None,
    source: PenList = None,
    columns: Columns = None,
    to: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the passwords to a new, private CSV.")] = None,
    password_file: PasswordFile = None,
    renew: Renew = False,
    as_json: AsJson = False,
    data: Data = None,
    config: Config = None,
) -> None:
    """Give pens accounts on the broker. Each password is shown or written once."""
    names = _named(pens, source, columns)
    add_accounts(open_site(data, config), "pen", names, renew, as_json, password_file, to)


@app.command()
def revoke(
    pens: PenIds = None, source: PenList = None, columns: Columns = None, data: Data = None, config: Config = None
) -> None:
    """End pens' accounts. The broker drops them as it reloads."""
    names = _named(pens, source, columns)
    revoke_accounts(open_site(data, config), "pen", names)


def _named(pens: list[str] | None, source: str | None, columns: list[str] | None) -> list[str]:
    from wid_stream.admin.pen_list import read_pen_list
    from wid_stream.tables import parse_choices

    if not (pens or source):
        raise typer.BadParameter("name some pens, or give --from")
    listed, remarks = read_pen_list(source, parse_choices(columns or ())) if source else ([], [])
    for remark in remarks:
        note(f"note: {remark}")
    return list(dict.fromkeys([*(pens or ()), *listed]))


@app.command("list")
def list_(as_json: AsJson = False, data: Data = None, config: Config = None) -> None:
    """List the pens that have settings or an enrollment. `accounts list` shows who may connect."""
    from wid_stream.db.groups import pen_settings
    from wid_stream.writers import live_enrollment

    store = open_site(data, config).store
    settings = {pen: rest for pen, *rest in pen_settings(store)}
    enrolling = {each.pen: (each.writer, each.characters, each.state) for each in live_enrollment.recordings(store)}
    rows = [
        (pen, *settings.get(pen, [None] * 2), *enrolling.get(pen, [None] * 3))
        for pen in sorted({*settings, *enrolling})
    ]
    table(("pen", "group", "recognizer", "enrolling", "characters", "state"), rows, as_json)


@app.command("set")
def set_(
    pens: Annotated[list[str], typer.Argument(metavar="PEN...")],
    limit: Annotated[str | None, typer.Option("--group", help="Name only this group's writers; '' clears.")] = None,
    recognizer: Annotated[str | None, typer.Option(metavar="NAME", help="Read them with this; '' clears.")] = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Change some pens' settings."""
    from wid_stream.writers.grouping import set_pens

    if limit is None and recognizer is None:
        raise typer.BadParameter("give --group, --recognizer or both")
    set_pens(open_site(data, config), pens, limit, recognizer)
    say(f"changed {counted(len(pens), 'pen')}")


@app.command()
def enroll(pen: str, writer: str, data: Data = None, config: Config = None) -> None:
    """Record what PEN writes from now on, as WRITER's. It counts only once it is confirmed."""
    from wid_stream.writers import live_enrollment

    live_enrollment.start(open_site(data, config), pen, writer)
    say(f"recording {pen} until there is enough ink, a pause or another hand; see `wid-stream pens list`")


@app.command()
def confirm(pen: str, data: Data = None, config: Config = None) -> None:
    """Enroll what was recorded, vouching that the named writer wrote it."""
    from wid_stream.writers import live_enrollment

    report(live_enrollment.confirm(open_site(data, config), pen))


@app.command()
def discard(pen: str, data: Data = None, config: Config = None) -> None:
    """Delete what was recorded."""
    from wid_stream.writers import live_enrollment

    live_enrollment.discard(open_site(data, config), pen)
    say(f"discarded what {pen} recorded")
