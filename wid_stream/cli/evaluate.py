import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wid_stream.cli import common
from wid_stream.cli.common import AsJson, Config, Data, RecognizerName
from wid_stream.errors import UserError

if TYPE_CHECKING:
    from wid_stream.lab.evaluation.shares import Table

LENGTHS = (10, 20, 40, 160)
WHOLE = 10**9  # characters


def evaluate(
    source: Annotated[Path, typer.Argument(metavar="DIR", help="One folder per writer, or a corpus packed as .npz.")],
    matcher: Annotated[
        list[str] | None,
        typer.Option(metavar="SETUP", help="Such as default, gmm or thesis:aic=step. Repeat it to compare."),
    ] = None,
    enroll: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Files to enroll for each writer. [default: half]")
    ] = None,
    length: Annotated[
        list[int] | None,
        typer.Option(metavar="N", min=1, help="Characters to probe with. May be repeated. [default: 10 20 40 160]"),
    ] = None,
    independent: Annotated[
        Path | None, typer.Option(metavar="DIR", exists=True, help="Other writers, to learn new prototypes from.")
    ] = None,
    papers: Annotated[bool, typer.Option("--papers", help="Rerun the published experiments instead.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path("evaluation"),
    report: Annotated[bool, typer.Option(help="Write the HTML report, which needs matplotlib.")] = True,
    as_json: AsJson = False,
    recognizer: RecognizerName = None,
    data: Data = None,
    config: Config = None,
) -> None:
    """Measure how well matchers tell your own writers apart. Nothing is enrolled for good."""
    import msgspec

    from wid_stream.engine.matcher_choice import DEFAULT
    from wid_stream.lab.evaluation import tables
    from wid_stream.lab.evaluation.study import Study
    from wid_stream.lab.methods.papers import rerun

    if papers and (matcher or length):
        raise typer.BadParameter("--papers chooses its own matchers and lengths")
    if report and not papers and not find_spec("matplotlib"):
        raise UserError('the report needs matplotlib: pip install ".[evaluate]" in the source folder, or --no-report')
    site, lengths = common.site_from(data, config, recognizer=recognizer), [WHOLE] if papers else length or LENGTHS
    study = Study(site, source, enroll, lengths, independent, lambda text: common.note(f"warning: {text}"))
    nearest = next(each for each in (out, *out.absolute().parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):  # now, and not after a long run
        raise UserError(f"the results cannot go into {out}: {nearest} is not a folder that you may write in")

    if papers:
        shown = rerun(study)
        record = msgspec.to_builtins({"tables": shown})
        files = {"papers.json": _json(record), "papers.md": tables.markdown(shown)}
    else:
        results = study.results(matcher or [site.settings.matcher or DEFAULT])
        shown, record = tables.summary_tables(results), msgspec.to_builtins(results)
        files = {"results.json": _json(record)}
        if report:
            from wid_stream.lab.evaluation.report import html_report

            files["report.html"] = html_report(results, study.letter_contest)
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (out / name).write_text(content, encoding="utf-8", errors="replace")
    if as_json:
        common.say_json(record)
    else:
        _show(shown)
    common.note(f"wrote {' and '.join(str(out / name) for name in files)}")


def _json(record: object) -> str:
    import json

    return json.dumps(record, indent=1) + "\n"


def _show(tables: Sequence[Table]) -> None:
    for table in tables:
        if table.rows:
            common.say(f"{table.title}. {table.note}".rstrip())
            common.table(table.header, table.cells())
            common.say("")
