"""The engine's one entry: give streams their new ink, and collect what follows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from wid_stream.engine.analysis import Reading, read_next
from wid_stream.engine.context import Context
from wid_stream.engine.events import WatchEvent
from wid_stream.engine.feed import Numbered
from wid_stream.engine.gallery import Gallery, ScoringTask
from wid_stream.engine.outcomes import Fault, Outcome
from wid_stream.engine.session import Session
from wid_stream.engine.toolkit import PluginError
from wid_stream.engine.watch import Watch


@dataclass(slots=True)
class Job:
    """One stream's new strokes, and afterwards what came of them."""

    stream: Session | Watch
    context: Context
    strokes: list[Numbered]
    rest_at: int | None = None  # if the ink is over, by an end or a time-out: one past its last stroke's number
    outcomes: list[Outcome] = field(default_factory=list)
    event: WatchEvent | None = None  # for a watch, after the strokes


def advance(jobs: Sequence[Job]) -> None:
    """Run each job, one to a stream, and fill in its outcomes."""
    by_gallery: dict[Gallery, list[Job]] = defaultdict(list)
    for job in jobs:
        job.stream.feed.extend(job.strokes)
        by_gallery[job.context.gallery].append(job)
    for gallery, active in by_gallery.items():
        # One piece from each stream in a round, since what it shows decides how the next is cut.
        while active:
            readings = read_next(gallery.toolkit, [(job.stream.feed, job.rest_at is not None) for job in active])
            steps = list(zip(active, readings, strict=True))
            due = [(job, reading) for job, reading in steps if reading or job.rest_at is not None or job.event]
            gallery.run_batched(_step(job, reading) for job, reading in due)
            active = [job for job, reading in steps if reading]


def _step(job: Job, reading: Reading | PluginError | None) -> ScoringTask[None]:
    """Give the stream its next piece or, when there is none, whatever follows its strokes."""
    stream = job.stream
    try:
        if isinstance(reading, PluginError):
            raise reading
        if reading:
            job.outcomes += yield from stream.absorb(reading, job.context)
            return
        if job.rest_at is not None:
            stream.feed.reached = max(stream.feed.reached, job.rest_at)
            job.outcomes += yield from stream.rest(job.context)
        if job.event and isinstance(stream, Watch):
            stream.apply(job.event, job.context)
    except PluginError as error:
        job.outcomes.append(Fault(str(error)))
