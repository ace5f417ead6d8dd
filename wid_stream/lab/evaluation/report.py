"""The results as one HTML file that loads nothing else."""

import warnings
from base64 import b64encode
from html import escape
from io import BytesIO

from matplotlib import rc_context
from matplotlib.figure import Figure

from wid_stream.lab.evaluation import plots, tables
from wid_stream.lab.evaluation.shares import Table
from wid_stream.lab.evaluation.study import Results
from wid_stream.lab.methods.bench import Contest

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>wid-stream evaluation</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1b2430; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1rem }
th, td { text-align: left; padding: 0.2rem 1.2rem 0.2rem 0; border-bottom: 1px solid #d5d9e0 }
img { max-width: 100% }
</style>
"""


def html_report(results: Results, letters: Contest) -> str:
    with rc_context(plots.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
        parts = [
            f"<h1>Evaluation of {escape(results.source)}</h1>",
            _table(tables.accuracy_table(results)),
            _image(plots.accuracy(results), "Accuracy by amount of text"),
            _plot("Rank curve", "A verdict lists five candidates.", plots.rank_curve(results)),
            _table(tables.naming_table(results)),
            _plot(
                "Stranger trade-off",
                "As the threshold falls, more enrolled writers are named, and more strangers.",
                plots.tradeoff(results),
            ),
            _table(tables.decision_table(results)),
            _plot(
                "Detection error trade-off",
                "For a claimed writer. Lower left is better, and a rate of 0 is drawn at the edge.",
                plots.detection_errors(results),
            ),
            _table(tables.alarm_table(results)),
            _plot(
                "Calibration",
                "Over every length, with strangers as rare as the probabilities assume. Below the line is too sure.",
                plots.calibration(results),
            ),
            _plot("Letter ranking", "Each letter alone, under the matcher thesis.", plots.letter_ranking(results)),
            _plot(
                "Prototypes",
                "Those of the matcher thesis that these writers use most. A red dot is the start; dotted is pen-up.",
                plots.prototypes(letters),
            ),
            _table(tables.confusion_table(results)),
        ]
    return HEAD + "\n".join(parts) + "\n</html>\n"


def _heading(title: str, note: str) -> str:
    return f"<h2>{escape(title)}</h2>\n<p>{escape(note)}</p>\n"


def _table(table: Table) -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>\n" for row in table.cells())
    return _heading(table.title, table.note) + (f"<table>\n<tr>{head}</tr>\n{body}</table>" if body else "<p>None.</p>")


def _plot(title: str, note: str, figure: Figure) -> str:
    return _heading(title, note) + _image(figure, title)


def _image(figure: Figure, description: str) -> str:
    figure.savefig(drawing := BytesIO(), format="svg")
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{b64encode(drawing.getvalue()).decode()}">'
