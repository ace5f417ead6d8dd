"""Judges a sitting's kept ink again, with what the sitting pinned."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from wid_stream.db import sittings
from wid_stream.db.evidence import read_evidence
from wid_stream.db.findings import findings_of
from wid_stream.db.snapshots import WatchSummary, read_snapshot
from wid_stream.engine.advance import advance
from wid_stream.engine.outcomes import Finding
from wid_stream.engine.steps import first_share, job_for
from wid_stream.engine.watch import Watch
from wid_stream.exams.pins import pinned_context
from wid_stream.writers.installation import Installation


class Replayed(NamedTuple):
    """One seat's findings as recorded and as replayed, each as its kind and its range in the evidence."""

    candidate: str
    recorded: list[tuple[str, int, int]]
    replayed: list[tuple[str, int, int]]
    other_models: bool  # they were recorded with models that are no longer installed, so the two may well differ


def replay(site: Installation, name: str) -> Iterator[Replayed]:
    """Replay each seat of a closed sitting."""
    with site.store.registry.reading() as connection:
        sitting = sittings.named(connection, name, "closed")
        seated = sittings.seats(connection, sitting.id)
    context, journal = pinned_context(site, sitting.id), site.store.journal
    for watch, seat in site.progress(list(seated.items()), "Replaying"):
        steps, again = deque(row.step() for row in read_evidence(journal, watch)), []
        state = Watch(seat.writer)
        while share := first_share(steps):
            advance([job := job_for(state, context, share)])
            again += [(each.kind, each.first, each.stop) for each in job.outcomes if isinstance(each, Finding)]
            for _ in share:
                steps.popleft()
        last = read_snapshot(journal, watch, WatchSummary)
        found = [each for each in findings_of(journal, [watch]) if each.reading == last.summary.reading]
        recorded = [(each.kind, each.first, each.stop) for each in found]
        yield Replayed(seat.name, recorded, list(again), last.version not in ("", context.gallery.toolkit.identity))
