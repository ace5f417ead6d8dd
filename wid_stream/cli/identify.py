import time
from pathlib import Path
from typing import Annotated

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, Files, MatcherName, RecognizerName, note
from wid_stream.errors import UserError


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
    from wid_stream.engine import reports
    from wid_stream.engine.context import Context
    from wid_stream.engine.offline import follow
    from wid_stream.engine.outcomes import Decision
    from wid_stream.store import writers

    if claim and not timeline:
        raise typer.BadParameter("--claim goes with --timeline")
    if explain and len(files) > 1:
        raise typer.BadParameter("--explain takes one FILE")
    if explain and explain.suffix.lower() not in (".html", ".htm"):  # or a slip would overwrite an ink file
        raise typer.BadParameter("--explain needs a name that ends in .html")
    site = common.open_site(data, config, matcher=matcher, recognizer=recognizer)
    gallery, names = site.galleries().current(), writers.names(site.store)
    with site.store.registry.reading() as connection:
        claimed = writers.key_of(connection, claim) if claim else None
    if claimed and claimed not in gallery.rows_of:
        raise UserError(f"{claim!r} has no enrolled ink to compare with")
    if not gallery.rows_of:
        note("warning: nobody is enrolled; `wid-stream enroll` adds writers")
    elif gallery.weights is None:
        note(f"warning: {gallery.toolkit.name} ranks writers but names nobody until you run `wid-stream calibrate`")

    context = Context(gallery, site.policy, one_writer=not timeline)
    for batch in common.each_batch(site.plugins, files, "Identifying"):
        for file, outcomes in zip(batch, follow(context, [file.drawn for file in batch], claimed), strict=True):
            for outcome in outcomes:
                if isinstance(outcome, Decision):
                    body = reports.verdict(outcome, "file", file.name, time.time())
                else:
                    body = reports.alert(outcome, f"file/{file.name}/watch", "file", file.name, time.time())
                body = reports.named(body, names)
                if as_json:
                    common.say_json({"file": file.name} | body)
                else:
                    common.say(f"{file.name}: {common.describe(body)}")
            if not body["characters"]:
                note(f"warning: {file.name}: it holds no handwriting, only drawings or marks")
            if explain:
                from wid_stream.console.evidence import cases, page

                explain.write_text(page.render(site, cases.of_file(site, context, file, claimed)), encoding="utf-8")
                note(f"wrote the evidence to {explain}")
