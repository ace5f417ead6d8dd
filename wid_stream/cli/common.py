"""Options and output that the commands share. Results go to standard output, and all else to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.db.store import Store
    from wid_stream.settings import Settings
    from wid_stream.site import Site


Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The data folder. [default: one in your home folder]")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Settings. [default: settings.toml in the data folder]")
]
MatcherName = Annotated[
    str | None, typer.Option(metavar="NAME", help="One matcher, or several joined by +, such as default+gmm.")
]
RecognizerName = Annotated[str | None, typer.Option(metavar="NAME", help="The recognizer. [default: neural]")]
Broker = Annotated[str | None, typer.Option(metavar="mqtt://HOST:PORT", help="The broker. [default: the embedded one]")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Ink files.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=HEADING", help="Which column of the list is which. May be repeated."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]


def require_suffix(option: str, file: Path | None, *suffixes: str) -> None:
    """Refuse another name for a file that will be overwritten: it may be an ink file that was given in its place."""
    if file and file.suffix.lower() not in suffixes:
        raise typer.BadParameter(f"{option} needs a name that ends in {suffixes[0]}")


def group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def settings_from(data: Path | None, config: Path | None, **flags: Any) -> Settings:
    from wid_stream.settings import load_settings

    return load_settings(config, data=data, **flags)


def site_from(data: Path | None, config: Path | None, **flags: Any) -> Site:
    """For a command that needs no store, or may begin one: it is made when it is first used."""
    from wid_stream.site import Site

    return Site(settings_from(data, config, **flags), progress=progress)


def open_site(data: Path | None, config: Path | None, **flags: Any) -> Site:
    """Refuses a place that holds no store, or a mistyped folder would answer as if it were the real one."""
    from wid_stream.db.store import absence

    site = site_from(data, config, **flags)
    if absent := absence(site.settings):
        raise UserError(absent, "check --data and --config, or make one with `wid-stream enroll` or `serve`")
    return site


def or_in_memory(site: Site, warn: bool) -> Site:
    """The site or, if it has no store, an empty one with its models: a mistyped folder must not become a store."""
    from wid_stream.db.store import absence
    from wid_stream.site import Site

    if not (absent := absence(site.settings)):
        return site
    if warn:
        note(f"warning: {absent}; check --data and --config")
    judging = {"recognizer", "matcher", "models", "sufficiency", "stranger_rate", "false_alarms_per_hour"}
    return Site(None, site.plugins, site.progress, **site.settings.model_dump(include=judging))


def begin_store(site: Site) -> Store:
    """Makes the store if there is none, and says so, since that may be a slip. Check the other input first."""
    from wid_stream.db.store import absence

    if absent := absence(site.settings):
        note(f"{absent} yet, so one is made")
    return site.store


def progress[Item](items: Sequence[Item], description: str) -> Iterable[Item]:
    """A bar on a terminal; elsewhere a line now and then, once the work has proved slow."""
    import time

    if sys.stderr.isatty() and len(items) > 1:
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            yield from bar.track(items, description=description)
        return
    due = time.monotonic() + 10
    for done, item in enumerate(items):
        if time.monotonic() > due:
            note(f"{description}: {100 * done // len(items)}%")
            due = time.monotonic() + 30
        yield item


def plain(text: object) -> str:
    """Text from pens, files and users must not drive the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def say(text: str) -> None:
    print(plain(text), flush=True)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def say_json(record: object) -> None:
    print(json.dumps(record), flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], as_json: bool = False) -> None:
    if as_json:
        for row in rows:
            say_json(dict(zip(header, row, strict=True)))
        return
    from tabulate import tabulate

    lines = [[plain("" if cell is None else cell) for cell in row] for row in (header, *rows)]
    print(tabulate(lines, tablefmt="plain", disable_numparse=True))


def describe(body: dict[str, Any]) -> str:
    """A verdict, an alert or an error as one line."""
    if "error" in body:
        return f"error: {body['error']}: {body.get('detail')}"
    first, stop = body["strokes"]
    if "alert" in body:
        likely = f", likely {body['likely']}" if body["likely"] else ""
        return f"ALERT {body['alert'].replace('_', ' ')}: claimed {body['claimed']}{likely} (strokes {first}-{stop})"
    who = f" {body['writer']} ({min(body['probability'], 0.999):.1%})" if body["writer"] else ""
    if tied := body.get("tied"):
        who = f" (matches {' and '.join(tied)} alike)"
    marks = "".join(f", {mark}" for mark in ("final", "late") if body.get(mark))
    return f"{body['state']}{who}, {body['characters']} characters (strokes {first}-{stop}){marks}"
