"""What the daemon's tests of sittings share."""

from contextlib import contextmanager
from itertools import count

import sqlalchemy as sql

from wid_stream.db.directory import read_directory
from wid_stream.db.evidence import EvidenceKind, read_evidence
from wid_stream.db.snapshots import read_watch_summaries
from wid_stream.engine.toolkit import Toolkit
from wid_stream.exams import sittings
from wid_stream.exams.seat_plan import Seat, SeatPlan


def seat(desk, pens, name="exam"):
    """Open a sitting with these pens, by candidate. Returns each candidate's watch."""
    sittings.create(desk.site, name, SeatPlan([Seat(candidate, pen, pen) for candidate, pen in pens.items()]))
    sittings.open_(desk.site, name)
    desk.follow()
    directory = read_directory(desk.site.store)
    return {directory.names[it.writer]: key for key, it in directory.watches.items() if it.sitting_name == name}


def strokes_of(desk, watch, kinds=(EvidenceKind.STROKE, EvidenceKind.FLAGGED)):
    return [row for row in read_evidence(desk.site.store.journal, watch) if row.kind in kinds]


def summary_of(desk, watch):
    return read_watch_summaries(desk.site.store.journal, [watch])[watch]


@contextmanager
def failing_statement(database, number):
    """The database fails once, at its statement of this number from now on. Yields a list that then holds it."""
    numbers, failed = count(), []

    def fail(_connection, _cursor, statement, *_):
        if next(numbers) == number:
            failed.append(statement)
            raise OSError("the disk is away")

    sql.event.listen(database.engine, "before_cursor_execute", fail)
    try:
        yield failed
    finally:
        sql.event.remove(database.engine, "before_cursor_execute", fail)


def use_other_models(monkeypatch, number=1):
    """The same networks under another identity, which spares reading all the enrolled ink again."""
    monkeypatch.setattr(Toolkit, "identity", property(lambda self: f"{self.name}@{self.version}+{number}"))
