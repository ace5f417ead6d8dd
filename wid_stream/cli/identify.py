from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, Files, MatcherName, RecognizerName, note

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
    from wid_stream.cli.reading import each_file, warn_of_no_handwriting

    if claim and not timeline:
        raise typer.BadParameter("--claim goes with --timeline")
    if explain and len(files) > 1:
        raise typer.BadParameter("--explain takes one FILE")
    common.require_suffix("--explain", explain, ".html", ".htm")
    site = common.site_from(data, config, matcher=matcher, recognizer=recognizer)
    site = common.or_in_memory(site, warn=True)
    site.galleries().rebuild()  # once, and not in every process that shares the work
    if caveat := site.galleries().caveat():
        note(f"warning: {caveat}")

    for name, lines in each_file(site, partial(_judge, timeline, claim, explain), files, "Identifying"):
        for line in lines:
            if as_json:
                common.say_json({"file": name} | line)
            else:
                common.say(f"{name}: {common.describe(line)}")
        if not lines[-1]["characters"]:
            warn_of_no_handwriting(name)
        if explain:
            note(f"wrote the evidence to {explain}")


def _judge(
    timeline: bool, claim: str | None, explain: Path | None, site: Site
) -> Callable[[list[InkFile]], list[list[dict[str, Any]]]]:
    from wid_stream.results import as_json

    def verdicts_and_alerts(files: list[InkFile]) -> list[list[dict[str, Any]]]:
        if explain and files:
            explain.write_text(site.explain(files[0], claim, one_writer=not timeline), encoding="utf-8")
        if timeline:
            return [[as_json(each) for each in own] for own in site.timelines(files, claim)]
        return [[as_json(verdict)] for verdict in site.identify_each(files)]

    return verdicts_and_alerts
