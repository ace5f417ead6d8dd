import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, Files, MatcherName, RecognizerName, note
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.plugin.ink_files import InkFile
    from wid_stream.site import Site


def identify(
    files: Files,
    timeline: Annotated[
        bool, typer.Option("--timeline", help="Follow changes of writer, as the daemon would.")
    ] = False,
    claim: Annotated[str | None, typer.Option(metavar="WRITER", help="Raise alerts if the hand is not theirs.")] = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Write the evidence for one file, as a page.")
    ] = None,
    as_json: AsJson = False,
    matcher: MatcherName = None,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Say who wrote each file."""
    if claim and not timeline:
        raise typer.BadParameter("--claim goes with --timeline")
    if explain and len(files) > 1:
        raise typer.BadParameter("--explain takes one FILE")
    if explain and explain.suffix.lower() not in (".html", ".htm"):  # or a slip would overwrite an ink file
        raise typer.BadParameter("--explain needs a name that ends in .html")
    with _or_an_empty_store(common.site_from(data, config, matcher=matcher, recognizer=recognizer)) as site:
        _identify(site, files, timeline, claim, explain, as_json)


@contextmanager
def _or_an_empty_store(site: "Site") -> Iterator["Site"]:
    """Readable ink always gets a verdict, but a mistyped folder must not become a store."""
    from tempfile import TemporaryDirectory

    from wid_stream.db.store import absence
    from wid_stream.site import Site

    if not (absent := absence(site.settings)):
        yield site
        return
    note(f"warning: {absent}; check --data and --config")
    with TemporaryDirectory() as scratch:
        settings = site.settings.model_copy(update={"data": Path(scratch), "database": None})
        empty = Site(settings, site.plugins, site.progress)
        with closing(empty.store):
            yield empty


def _identify(
    site: "Site", files: list[str], timeline: bool, claim: str | None, explain: Path | None, as_json: bool
) -> None:
    from wid_stream.cli.reading import each_file, warn_of_no_handwriting
    from wid_stream.db import writers

    gallery = site.galleries().current()
    with site.store.registry.reading() as connection:
        claimed = writers.key_of(connection, claim) if claim else None
    if claimed and claimed not in gallery.rows_of:
        raise UserError(f"{claim!r} has no enrolled ink to compare with")
    if caveat := site.galleries().caveat():
        note(f"warning: {caveat}")

    for name, bodies in each_file(site, partial(_judge, timeline, claimed, explain), files, "Identifying"):
        for body in bodies:
            if as_json:
                common.say_json({"file": name} | body)
            else:
                common.say(f"{name}: {common.describe(body)}")
        if not bodies[-1]["characters"]:
            warn_of_no_handwriting(name)
        if explain:
            note(f"wrote the evidence to {explain}")


def _judge(
    timeline: bool, claimed: int | None, explain: Path | None, site: "Site"
) -> Callable[[list["InkFile"]], Iterator[list[dict[str, Any]]]]:
    from wid_stream.db import writers
    from wid_stream.engine import reports
    from wid_stream.engine.context import Context
    from wid_stream.engine.offline import run_offline
    from wid_stream.engine.outcomes import Decision

    context = Context(site.galleries().load(), site.policy, one_writer=not timeline)
    names = writers.names(site.store)

    def verdicts_and_alerts(files: list["InkFile"]) -> Iterator[list[dict[str, Any]]]:
        for file, outcomes in zip(files, run_offline(context, [file.drawn for file in files], claimed), strict=True):
            if explain:
                from wid_stream.exams.evidence import cases, page

                explain.write_text(page.render(site, cases.of_file(site, context, file, claimed)), encoding="utf-8")
            bodies = (
                reports.verdict(each, "file", file.name, time.time())
                if isinstance(each, Decision)
                else reports.alert(each, f"file/{file.name}/watch", "file", file.name, time.time())
                for each in outcomes
            )
            yield [reports.named(body, names) for body in bodies]

    return verdicts_and_alerts
