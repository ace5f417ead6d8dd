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


def decision_table(results: Results) -> Table:
    """The figures by which matchers can be compared, calibrated or not."""
    rows: list[list[Cell]] = [
        [each.matcher, length, named, each.verification[length].equal_error_percent]
        for each in results.matchers
        for length, named in each.named_at_rate.items()
    ]
    rate = f"{100 * results.stranger_rate:g}%"
    note = f"Named: with each threshold set so that at most {rate} of these strangers are. Both are percentages."
    return Table("At equal thresholds", ["matcher", "characters", "named", "equal error rate"], rows, note)


def alarm_table(results: Results) -> Table:
    """False alarms against missed stand-ins."""
    rows: list[list[Cell]] = [
        [each.matcher, f"1/{1 / row.false_alarms_per_hour:.4g}", row.honest_alerted, row.stand_ins_missed]
        for each in results.matchers
        for row in each.alarms
    ]
    note = f"Honest writers write all their excerpts of {results.lengths[-1]} characters, and a stand-in two."
    return Table("Exam alerts", ["matcher", "false_alarms_per_hour", "honest alerted", "stand-ins missed"], rows, note)


def summary_tables(results: Results) -> list[Table]:
    """What the command prints."""
    return [table(results) for table in (accuracy_table, naming_table, decision_table, alarm_table)]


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
