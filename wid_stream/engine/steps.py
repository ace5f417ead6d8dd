"""What a stream of ink consists of, and how a run of it becomes one job. The daemon and a replay both go by this."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import Literal, NamedTuple

import msgspec

from wid_stream.engine.advance import Job
from wid_stream.engine.context import Context
from wid_stream.engine.events import MatchedSpotCheck, Review, WatchEvent
from wid_stream.engine.session import Session
from wid_stream.engine.watch import Watch
from wid_stream.ink.stroke import Drawn


class Ruling(msgspec.Struct, frozen=True):
    """A review or a matched spot check of the strokes from `first` up to `stop`.

    It names ink and not a finding, since other models may find other episodes in the same ink.
    """

    id: int
    kind: Literal["dismissed", "confirmed", "matched"]
    first: int
    stop: int
    sample: list[Drawn] = []  # what was written for a spot check

    def event_for(self, watch: Watch) -> WatchEvent | None:
        """What to tell this watch. A review of ink in which it has found no episode is nothing to it."""
        if self.kind == "matched":
            return MatchedSpotCheck(self.first, self.stop, self.sample)
        overlaps = [
            (min(each.stop, self.stop) - max(each.first, self.first), each.finding)
            for each in watch.strip
            if each.finding is not None
        ]
        overlap, finding = max(overlaps, default=(0, 0))
        return Review(finding, dismissed=self.kind == "dismissed") if overlap > 0 else None


class Step(NamedTuple):
    """One place in a stream: a stroke, a rest or a ruling. A stroke with nothing `drawn` is passed over."""

    number: int
    drawn: Drawn | None = None
    written: float | None = None
    received: float = 0.0
    rest: bool = False  # the ink before `number` is over, for good or for now
    ruling: Ruling | None = None

    @property
    def points(self) -> int:
        """How much ink it holds."""
        return len(self.drawn.points) if self.drawn else 0


def first_share(steps: Iterable[Step], most_steps: float = inf, most_points: float = inf) -> list[Step]:
    """The first steps, as many as can be one job: a rest ends a job, and a ruling has one to itself."""
    share: list[Step] = []
    points = 0
    for step in steps:
        if step.ruling and share:
            break
        share.append(step)
        points += step.points
        if step.rest or step.ruling or len(share) >= most_steps or points >= most_points:
            break
    return share


def job_for(stream: Session | Watch, context: Context, share: Sequence[Step]) -> Job:
    """The job for steps that `first_share` chose. The stream must have been advanced through those before."""
    last = share[-1]
    strokes = [(step.number, step.drawn) for step in share if step.drawn]
    event = last.ruling.event_for(stream) if last.ruling and isinstance(stream, Watch) else None
    return Job(stream, context, strokes, last.number if last.rest else None, event=event)
