"""Judges a sitting's kept ink again, with what the sitting pinned."""

from collections.abc import Iterator
from typing import NamedTuple

from wid_stream.db import sittings
from wid_stream.db.evidence import EvidenceKind, read_evidence
from wid_stream.db.findings import findings_of
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.outcomes import Finding
from wid_stream.engine.watch import Watch
from wid_stream.exams.pins import pinned_context
from wid_stream.writers.installation import Installation


class Replayed(NamedTuple):
    """One seat's findings as recorded and as replayed, each as its kind and its range in the evidence."""

    candidate: str
    recorded: list[tuple[str, int, int]]
    replayed: list[tuple[str, int, int]]


def replay(site: Installation, name: str) -> Iterator[Replayed]:
    """Replay each seat of a closed sitting."""
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name, "closed")
        seated = sittings.seats(connection, sitting.id)
    context, journal = pinned_context(site, sitting.id), site.store.journal
    for watch, seat in site.progress(list(seated.items()), "Replaying"):
        jobs = [Job(Watch(seat.writer), context, [])]
        for row in read_evidence(journal, watch):
            if row.kind is EvidenceKind.STROKE:
                jobs[-1].strokes.append((row.position, row.drawn()))
            elif row.kind is EvidenceKind.REST:
                jobs[-1].rest_at = row.position
                jobs.append(Job(jobs[-1].stream, context, []))
        for job in jobs:
            advance([job])
        again = [
            (each.kind, each.first, each.stop) for job in jobs for each in job.outcomes if isinstance(each, Finding)
        ]
        recorded = [(each.kind, each.first, each.stop) for each in findings_of(journal, [watch])]
        yield Replayed(seat.name, recorded, list(again))
