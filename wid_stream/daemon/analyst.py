"""The analyst's thread: it runs the engine over the waiting steps, a fair share from each stream at a time."""

from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any

from wid_stream.daemon.analysis import Analysis
from wid_stream.daemon.backlog import STEP_POINTS
from wid_stream.daemon.contexts import Contexts
from wid_stream.daemon.deadline import Deadline
from wid_stream.daemon.faults import STORE_FAULTS
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.daemon.session_analysis import SessionAnalysis
from wid_stream.daemon.streams import Command, Request, Result, SeatStream, SessionStream, Span, Stream
from wid_stream.daemon.watch_analysis import EnrollmentAnalysis, SeatAnalysis
from wid_stream.db.database import Database
from wid_stream.db.snapshots import Snapshot
from wid_stream.engine.advance import Job, advance
from wid_stream.engine.steps import Step

ROUND_STEPS, ROUND_POINTS = 1500, 100_000
MOST_POINTS = 8_000_000  # waiting in memory, at 16 bytes each


class Analyst:
    """The only holder of the engine's state. Other threads put into `requests`, and take from `results`."""

    def __init__(self, journal: Database, latest_view: Callable[[], RegistryView], deadline: Deadline) -> None:
        self.requests: deque[list[Request]] = deque()
        self.results: deque[Result] = deque()
        self._journal, self._latest_view, self._deadline = journal, latest_view, deadline
        self._contexts = Contexts(latest_view())
        self._analyses: dict[Stream, Analysis[Any, Any]] = {}
        self._waiting: dict[Stream, None] = {}  # in the order in which they are served
        self._points = self._stored_steps = 0

    @property
    def has_work(self) -> bool:
        """Whether another round is needed."""
        return bool(self.requests or self._waiting)

    @property
    def backlog(self) -> int:
        """Roughly how many points of ink wait."""
        return self._points + STEP_POINTS * self._stored_steps

    @property
    def overloaded(self) -> bool:
        """Whether so much waits in memory that no more ink should be taken in."""
        return self._points > MOST_POINTS

    def run_round(self) -> bool:
        """Analyse a share from each waiting stream. Returns whether something should be published at once.

        If the store fails for one stream, the others have their round, and then the fault is raised.
        """
        while self.requests:
            for stream, request in self.requests.popleft():
                self._take(stream, request)
        if (view := self._latest_view()) is not self._contexts.view:
            self._contexts = Contexts(view)
        jobs, fault = self._begin_round()
        if running := {stream.key: job for stream, job in jobs.items() if job}:
            with self._deadline.guarding(list(running)):
                advance(list(running.values()))
        self.results += [self._analyses[stream].end_round(job.outcomes if job else []) for stream, job in jobs.items()]
        if fault:
            raise fault
        return any(job.outcomes for job in running.values())

    def _take(self, stream: Stream, request: Snapshot[Any] | Step | Span | Command) -> None:
        if isinstance(request, Snapshot):
            self._open(stream, request)
        elif request is Command.DROP:
            self._drop(stream)
        elif analysis := self._analyses.get(stream):
            self._waiting[stream] = None
            if request is Command.SAVE:
                analysis.snapshot_wanted = True
            else:
                self._count(analysis, -1)
                analysis.add(request)
                self._count(analysis, +1)

    def _open(self, stream: Stream, snapshot: Snapshot[Any]) -> None:
        analysis: Analysis[Any, Any]
        if isinstance(stream, SessionStream):
            analysis = SessionAnalysis(stream, snapshot, self._journal)
        else:
            kind = SeatAnalysis if isinstance(stream, SeatStream) else EnrollmentAnalysis
            analysis = kind(stream, snapshot, self._journal)
            self._waiting[stream] = None  # with other models it has work to do, though no ink comes
        self._analyses[stream] = analysis

    def _drop(self, stream: Stream) -> None:
        self._waiting.pop(stream, None)
        if analysis := self._analyses.pop(stream, None):
            self._count(analysis, -1)

    def _begin_round(self) -> tuple[dict[Stream, Job | None], Exception | None]:
        jobs: dict[Stream, Job | None] = {}
        fault, steps, points = None, 0, 0
        for stream in self._next_streams():
            if not isinstance(stream, SessionStream) and stream.key not in self._contexts.view.directory.watches:
                self._drop(stream)
                continue
            analysis = self._analyses[stream]
            del self._waiting[stream]
            if self._deadline.is_to_blame(stream.key):
                analysis.blame()
            self._count(analysis, -1)
            try:
                job = jobs[stream] = analysis.begin_round(self._contexts)
            except STORE_FAULTS as error:
                job, fault = None, error
            self._count(analysis, +1)
            if analysis.backlog or stream not in jobs:
                self._waiting[stream] = None
            if job:
                steps += len(job.strokes)
                for _, drawn in job.strokes:
                    points += len(drawn.points)
            if steps >= ROUND_STEPS or points >= ROUND_POINTS:
                break
        return jobs, fault

    def _next_streams(self) -> list[Stream]:
        # A stream that was being read when the last process died goes alone, so that a second death has one cause.
        if suspects := self._deadline.suspects:
            for stream in self._waiting:
                if stream.key in suspects:
                    return [stream]
        return list(islice(self._waiting, ROUND_STEPS))

    def _count(self, analysis: Analysis[Any, Any], sign: int) -> None:
        self._points += sign * analysis.backlog.points
        self._stored_steps += sign * analysis.backlog.stored_steps
