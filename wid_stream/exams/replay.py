"""Judges a sitting's kept ink again, with what the sitting pinned."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sql

from wid_stream.db.journal import Journal
from wid_stream.db.schema import findings
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.outcomes import Finding
from wid_stream.engine.watch import Watch
from wid_stream.exams import sittings
from wid_stream.exams.pins import pinned_context
from wid_stream.wire import decode_stroke
from wid_stream.writers.installation import Installation


class Replayed(NamedTuple):
    """Each finding as its kind and its range in the evidence."""

    candidate: str
    recorded: list[tuple[str, int, int]]
    replayed: list[tuple[str, int, int]]


def replay(site: Installation, name: str) -> Iterator[Replayed]:
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name, "closed")
        seated = sittings.seats(connection, sitting.id)
    context, journal = pinned_context(site, sitting.id), Journal(site.store.journal)
    for watch, seat in site.progress(list(seated.items()), "Replaying"):
        jobs = [Job(Watch(seat.writer_id), context, [])]
        for row in journal.evidence(watch, 0):
            if row.counts and row.ink:
                jobs[-1].strokes.append((row.position, decode_stroke(row.ink).drawn))
            elif row.counts:
                jobs[-1].rest_at = row.position
                jobs.append(Job(jobs[-1].stream, context, []))
        for job in jobs:
            advance([job])
        again = [
            (each.kind, each.first, each.stop) for job in jobs for each in job.outcomes if isinstance(each, Finding)
        ]
        stored = sql.select(findings.c.kind, findings.c.first, findings.c.stop).where(findings.c.watch_id == watch)
        recorded = [(kind, first, stop) for kind, first, stop in site.store.journal.rows(stored.order_by("count"))]
        yield Replayed(seat.name, recorded, list(again))
