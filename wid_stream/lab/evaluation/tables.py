"""Results as tables, and tables as Markdown."""

from collections.abc import Sequence

from wid_stream.lab.evaluation.shares import Cell, Table
from wid_stream.lab.evaluation.study import Results


def accuracy_table(results: Results) -> Table:
    return Table(
        "Top-1 by amount of text",
        ["matcher", *(f"{length} characters" for length in results.lengths)],
        [[each.matcher, *each.top1.values()] for each in results.matchers],
        f"{results.writers} writers, {results.enrolled_files} files enrolled and {results.probed_files} probed. "
        "Percent, with a 95% interval.",
    )


def naming_table(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [each.matcher, length, naming.named, naming.misnamed, naming.strangers_named]
        for each in results.matchers
        for length, naming in each.naming.items()
    ]
    note = "Under the site's settings. A matcher with no calibration names nobody, and is not listed."
    return Table("Who is named", ["matcher", "characters", "named", "misnamed", "strangers named"], rows, note)


def confusion_table(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [each.matcher, pair.writer, pair.taken_for, pair.times, pair.trials]
        for each in results.matchers
        for pair in each.confusions
    ]
    note = "Who was ranked first in the true writer's place, over every length."
    return Table("Most confused writers", ["matcher", "writer", "taken for", "times", "of"], rows, note)


def markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        lines = [f"| {' | '.join(row)} |" for row in (table.header, ["---"] * len(table.header), *table.cells())]
        blocks += [f"### {table.title}", *filter(None, [table.note]), "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"
