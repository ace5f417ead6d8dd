"""A case as one HTML file, with no script and nothing fetched."""

import base64
import hashlib
import time
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

import jinja2

from wid_stream.db import writers
from wid_stream.db.samples import samples_of, strokes_of
from wid_stream.engine.analysis import Reading
from wid_stream.engine.context import Context
from wid_stream.exams.evidence import figures, weighing
from wid_stream.exams.evidence.cases import Case, readable
from wid_stream.exams.report import CAUTION
from wid_stream.plugin.roles import Part
from wid_stream.wire import iso_time
from wid_stream.writers.installation import Installation

HERE = Path(__file__).parent
STYLE = (HERE / "page.css").read_text(encoding="utf-8")
STYLE_SOURCE = f"'sha256-{base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()}'"

MOST_ENROLLED = 4000  # strokes that are read again, to draw letters from
SHOWN_QUESTIONED, SHOWN_OTHER = 32, 12  # pieces, of about eight characters


def render(site: Installation, case: Case) -> str:
    """The page of evidence for a case."""
    gallery, names = case.context.gallery, writers.names(site.store, [case.subject, *case.rivals])
    readings = [each for run in weighing.read(gallery.toolkit, case.runs) for each in run]
    # A piece that straddles a bound goes to the side that has most of it.
    middles = [each.strokes[len(each.strokes) // 2][0] for each in readings]
    first, stop = bisect_left(middles, case.first), bisect_left(middles, case.stop)
    before, questioned = readings[:first], readings[first:stop]
    profiled = case.subject in gallery.rows_of and case.subject in names
    reference = _enrolled(site, case, names[case.subject or 0]) if profiled else before if case.doubted else []

    series = {
        names[writer]: weighing.scores(gallery, readings, writer, [])
        for writer in list(dict.fromkeys([case.subject, *case.rivals]))[: len(figures.LINES)]
        if readings and writer in gallery.rows_of and writer in names
    }
    if reference and not profiled:
        series = {"the earlier hand": weighing.scores(gallery, readings, None, reference)} | series
    counts = list(accumulate((each.statistic.characters for each in readings), initial=0))
    changes = [(counts[bisect_left(middles, at)], label) for at, label in case.changes if at >= case.runs[0][0][0]]
    span = range(counts[first], counts[stop])
    weighed, mean_distance = weighing.letters(gallery, questioned, reference, case.doubted)
    threshold = -case.context.policy.alarm_threshold if case.doubted else None
    return template("page.html").render(
        case=case,
        caution=CAUTION if case.doubted else "A verdict is an estimate from the ink alone, and can be wrong.",
        calibrated=gallery.weights is not None,
        window=weighing.WINDOW,
        chart=series and figures.chart(counts[1:], list(series.values()), span, changes, threshold),
        legend=list(zip(series, figures.LINES, strict=False)),
        questioned=figures.passage(questioned[:SHOWN_QUESTIONED], figures.QUESTIONED),
        characters=len(span),
        cut_short=len(questioned) > SHOWN_QUESTIONED,
        before=figures.passage(before[-SHOWN_OTHER:]),
        enrolled=profiled and figures.passage(reference[:SHOWN_OTHER], figures.REFERENCE),
        subject=names.get(case.subject or 0),
        letters=[_letter(each, questioned, reference) for each in weighed],
        mean_distance=mean_distance,
        provenance=provenance(case.context),
    )


def _enrolled(site: Installation, case: Case, name: str) -> list[Reading]:
    """For a sitting, only what had been enrolled when it opened."""
    runs, room = [], MOST_ENROLLED
    with site.store.registry.reading() as connection:
        enrolled = samples_of(connection, writers.key_of(connection, name))
    for sample in enrolled:
        if sample.enrolled_at <= case.enrolled_before and room > 0:
            runs.append(list(enumerate(stroke.drawn() for stroke in strokes_of(sample.ink)[:room])))
            room -= sample.strokes
    return [each for run in weighing.read(case.context.gallery.toolkit, runs) for each in run]


def _letter(
    letter: weighing.WeighedLetter, questioned: Sequence[Reading], reference: Sequence[Reading]
) -> dict[str, Any]:
    return letter._asdict() | {
        "sides": [
            figures.specimens(questioned, letter.symbol, figures.QUESTIONED),
            figures.specimens(reference, letter.symbol, figures.REFERENCE),
        ],
        "usage": figures.usage(letter.usage, letter.reference_usage),
    }


def provenance(context: Context) -> dict[str, str]:
    """The models and settings that ink was judged with."""
    toolkit, policy = context.gallery.toolkit, context.policy

    def versions(*parts: Part) -> str:
        return "\n".join(f"{part.name} {part.version}" for part in parts)

    return {
        "Made": f"{readable(iso_time(time.time()))}, by wid-stream {version('wid-stream')}",
        "Recognizer": versions(toolkit.recognizer),
        "Screen for drawings": versions(toolkit.screen),
        "Matchers": versions(*toolkit.matchers),
        "Writers compared": str(context.gallery.headcount(context.pool)),
        "sufficiency": str(policy.sufficiency),
        "stranger_rate": f"{policy.stranger_rate:g}",
        "false_alarms_per_hour": f"{policy.false_alarms_per_hour:.3g}",
    }


@cache
def template(name: str) -> jinja2.Template:
    """One of the templates beside this module. All text is escaped."""
    loader = jinja2.FileSystemLoader(HERE)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template(name, globals={"style": STYLE, "style_source": STYLE_SOURCE, "readable": readable})
