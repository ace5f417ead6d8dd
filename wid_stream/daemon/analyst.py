"""Runs the engine over the waiting strokes, a fair share from each stream at a time."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.daemon.deadline import Deadline
from wid_stream.daemon.streams import Step, Stream, Work
from wid_stream.db.journal import Summary
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.context import Context
from wid_stream.engine.feed import Feed
from wid_stream.engine.outcomes import Decision, Finding, Outcome
from wid_stream.engine.session import Session, Turn
from wid_stream.engine.watch import Watch

STROKES_A_ROUND, STROKES_A_STREAM = 1500, 16
SESSION_SNAPSHOT, WATCH_SNAPSHOT = 120, 25  # strokes between snapshots; a seat's status is read from its last


class Result(NamedTuple):
    """What a stream made of some steps. With a `summary` comes a snapshot, to be committed with the outcomes."""

    stream: Stream
    steps: list[Step]
    outcomes: list[Outcome]
    cursor: int
    summary: Summary | None
    version: str
    content: bytes | None
    likely: int | None  # a watch's present guess at the other hand


class Analyst:
    """`context_for` gives None for a stream that cannot be analysed, and for a watch also the writer it claims."""

    def __init__(self, context_for: Callable[[Stream], tuple[Context, int] | None], deadline: Deadline) -> None:
        self.context_for, self.deadline = context_for, deadline
        self.waiting: dict[Stream, None] = {}  # in turn
        self.backlog = 0  # points

    def take(self, work: Work) -> None:
        for stream, step in work:
            stream.steps.append(step)
            self.waiting[stream] = None
            self.backlog += _weight(step)

    def forget(self, stream: Stream) -> None:
        """Drop the ink that the stream holds. Its next strokes begin a new turn."""
        stream.state = stream.content = None
        stream.summary = replace(stream.summary, turn=stream.summary.turn + 1, first=stream.cursor)

    def run(self) -> list[Result]:
        """If the store cannot give a context, this raises, and the strokes go on waiting."""
        turns = self._next_turns()
        try:
            jobs = {stream: job for stream, steps in turns.items() if (job := self._job(stream, steps))}
        except Exception:
            self._put_back(turns)
            raise
        with self.deadline.guarding([stream.key for stream in jobs]):
            advance(list(jobs.values()))
        return [self._result(stream, steps, jobs.get(stream)) for stream, steps in turns.items()]

    def _next_turns(self) -> dict[Stream, list[Step]]:
        suspects = (
            [each for each in self.waiting if each.key in self.deadline.suspects] if self.deadline.suspects else []
        )
        turns: dict[Stream, list[Step]] = {}
        room = STROKES_A_ROUND
        # A stream that was being read when the last process died goes alone, so that a second death has one cause.
        for stream in suspects[:1] or list(islice(self.waiting, STROKES_A_ROUND)):
            steps = turns[stream] = [stream.steps.popleft()]
            while stream.steps and len(steps) < STROKES_A_STREAM and not steps[-1].rest:
                steps.append(stream.steps.popleft())
            del self.waiting[stream]
            if stream.steps:
                self.waiting[stream] = None
            self.backlog -= sum(map(_weight, steps))
            if (room := room - len(steps)) <= 0:
                break
        return turns

    def _put_back(self, turns: dict[Stream, list[Step]]) -> None:
        for stream, steps in turns.items():
            stream.steps.extendleft(reversed(steps))
            self.waiting[stream] = None
            self.backlog += sum(map(_weight, steps))

    def _job(self, stream: Stream, steps: list[Step]) -> Job | None:
        if stream.key in self.deadline.condemned:
            stream.set_aside = True
        if stream.set_aside or stream.given_up or not (found := self.context_for(stream)):
            return None
        context, claimed = found
        toolkit, summary = context.gallery.toolkit, stream.summary
        if stream.version != toolkit.identity:
            if stream.state:
                self.forget(stream)
            stream.version, stream.content = toolkit.identity, None
        if stream.content:
            stream.state = blobs.load(stream.content, Session) if stream.pen else blobs.load(stream.content, Watch)
            stream.content = None
        elif not stream.state:
            feed, turn = Feed(reached=stream.cursor), Turn(stream.summary.turn, stream.summary.first)
            stream.state = (
                Session(feed, turn, summary.issued) if stream.pen else Watch(claimed, feed, findings=summary.issued)
            )
        strokes = [(step.number, step.drawn) for step in steps if step.drawn]
        return Job(stream.state, context, strokes, steps[-1].number if steps[-1].rest else None)

    def _result(self, stream: Stream, steps: list[Step], job: Job | None) -> Result:
        last, state, outcomes = steps[-1], stream.state, job.outcomes if job else []
        stream.cursor = max(stream.cursor, last.number + (not last.rest))
        interval = SESSION_SNAPSHOT if stream.pen else WATCH_SNAPSHOT
        due = last.rest or stream.cursor - stream.saved >= interval
        due = due or any(isinstance(outcome, Decision | Finding) for outcome in outcomes)
        likely = state.likely if isinstance(state, Watch) else None
        if not (due or (isinstance(state, Watch) and state.confirmed != stream.summary.confirmed)):
            return Result(stream, steps, outcomes, stream.cursor, None, stream.version, None, likely)
        if isinstance(state, Session):
            stream.summary = Summary(state.decisions, state.turn.number, state.turn.first)
        elif state:
            stream.summary = Summary(
                state.findings, characters=state.characters, confirmed=state.confirmed, mismatched=state.mismatched
            )
        stream.saved = stream.cursor
        content = None if last.rest and stream.pen else stream.content or (state and blobs.dump(state))
        return Result(stream, steps, outcomes, stream.cursor, stream.summary, stream.version, content or None, likely)


def _weight(step: Step) -> int:
    return 20 + (len(step.drawn.points) if step.drawn else 0)
