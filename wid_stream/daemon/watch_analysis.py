"""The analysis of a watch, be it a seat's or a live enrollment's: is this still the same person's hand?"""

import logging
from abc import abstractmethod
from collections.abc import Sequence

from msgspec.structs import replace

from wid_stream.daemon.analysis import Analysis
from wid_stream.daemon.contexts import Claim, Contexts
from wid_stream.daemon.streams import SeatStream, Span, WatchProgress, WatchResult, WatchStream
from wid_stream.db.database import Database
from wid_stream.db.evidence import Evidence, read_evidence
from wid_stream.db.snapshots import Snapshot, Unread, WatchSummary
from wid_stream.engine.advance import Job
from wid_stream.engine.feed import Feed
from wid_stream.engine.outcomes import Fault, Finding, Outcome
from wid_stream.engine.steps import Step, job_for
from wid_stream.engine.watch import Watch
from wid_stream.engine.watch_states import WatchState
from wid_stream.errors import UserError

log = logging.getLogger(__name__)

SKIPPED_STEPS = 64  # after a hang: more than lie between two snapshots and in one share
MOST_HANGS = 2  # in one reading, after which the rest is left for other models
HANGING = "its ink keeps hanging a plugin"


class WatchAnalysis(Analysis[Watch, WatchSummary]):
    """A watch's analysis. Without a snapshot that its models can use, it reads all the evidence again.

    The cursor never passes evidence that was not read, except in the ranges that the summary lists as unread.
    """

    STEPS_A_SNAPSHOT = 25  # reports are made from the last one

    def __init__(self, stream: WatchStream, snapshot: Snapshot[WatchSummary], journal: Database) -> None:
        super().__init__(stream.key, snapshot, journal)
        self.stream = stream
        self._end = snapshot.cursor  # of the evidence
        self._read_up_to = 0  # before this round: the engine holds strokes back until they make a piece
        self._blamed = False
        self._summary_is_new = False

    def add(self, item: Step | Span) -> None:
        super().add(item)
        self._end = item.stop if isinstance(item, Span) else item.number + 1

    def begin_round(self, contexts: Contexts) -> Job | None:
        try:
            claim = self._claim(contexts)
        except UserError as error:
            self._suspend(str(error))
            return None
        version = claim.context.gallery.toolkit.identity
        if self._summary.problem == HANGING and version == self._version:
            self._suspend(HANGING)
            return None
        if self._summary.problem:
            self._resume()
        watch = self._watch_for(claim.writer, version)
        if self._blamed and not self._skip_hanging_ink(watch):
            return None
        self._share, self._read_up_to = self.backlog.take_share(), watch.feed.read_up_to
        return job_for(watch, claim.context, self._without_hanging_ink(self._share)) if self._share else None

    def end_round(self, outcomes: list[Outcome]) -> WatchResult:
        share, watch = self._share, self._state
        if share:
            self._cursor = share[-1].number + 1
        if any(isinstance(outcome, Fault) for outcome in outcomes):
            self._note_unread(Unread(self._read_up_to, self._cursor, "plugin_failed"))
        for position in sorted(self._damaged):
            self._note_unread(Unread(position, position + 1, "damaged"))
        self._damaged.clear()

        state = watch.state if watch else self._summary.state
        if self._summary.problem and state is WatchState.CONFIRMED:
            state = WatchState.WATCHED
        snapshot = None
        if self._summary_is_new or self._snapshot_is_due(outcomes) or state is not self._summary.state:
            self._summarize()
            snapshot = self._snapshot()
        self._share, self._summary_is_new = [], False

        earlier = self._summary.found_before
        outcomes = [replace(it, count=earlier + it.count) if isinstance(it, Finding) else it for it in outcomes]
        characters = watch.characters if watch else self._summary.characters
        progress = WatchProgress(state, characters, self._summary.problem)
        return WatchResult(self.stream, share, outcomes, snapshot, progress, watch.likely if watch else None)

    def blame(self) -> None:
        self._blamed = True

    @abstractmethod
    def _claim(self, contexts: Contexts) -> Claim:
        """Whose the ink should be, and what it is judged with. Raises `UserError` if it cannot be judged."""

    def _rows(self, span: Span, most: int) -> Sequence[Evidence]:
        return read_evidence(self.journal, self.key, span.first, min(span.stop, span.first + most))

    def _watch_for(self, writer: int, version: str) -> Watch:
        if not (self._state and self._version == version):
            self._state = self._open_snapshot(Watch, version) or self._begin_reading(writer)
            self._version = version
        self._state.claimed = writer  # a merge changes a writer's key
        return self._state

    def _begin_reading(self, writer: int) -> Watch:
        old = self._summary
        if self._cursor or old.issued:
            log.info("reading the evidence of watch %d again", self.key, extra={"watch": self.key})
            read = max(old.read_before, self._cursor)
            self._summary = WatchSummary(old.issued, reading=old.reading + 1, found_before=old.issued, read_before=read)
            self._summary_is_new = True
            self._rewind(0)
        return Watch(writer)

    def _suspend(self, problem: str) -> None:
        """Leave the evidence unread, and say why."""
        self.backlog.clear()
        if problem != self._summary.problem:
            log.error("the ink of watch %d is kept, but not read: %s", self.key, problem, extra={"watch": self.key})
            self._summary, self._summary_is_new = replace(self._summary, problem=problem), True

    def _resume(self) -> None:
        self.backlog.clear()
        self.backlog.prepend(Span(self._cursor, self._end))
        self._summary, self._summary_is_new = replace(self._summary, problem=""), True

    def _skip_hanging_ink(self, watch: Watch) -> bool:
        """Give up on the ink that was being read. Returns false if the watch has given up on all that follows, too."""
        self._blamed = False
        if sum(each.cause == "plugin_hung" for each in self._summary.unread) >= MOST_HANGS:
            self._suspend(HANGING)
            return False
        skipped = Unread(watch.feed.read_up_to, min(self._cursor + SKIPPED_STEPS, self._end), "plugin_hung")
        log.error("some ink of watch %d hangs a plugin, and is not read", self.key, extra={"watch": self.key})
        self._summary = replace(self._summary, unread=[*self._summary.unread, skipped])
        self._summary_is_new = True
        watch.feed = Feed(reached=watch.feed.reached)
        return True

    def _without_hanging_ink(self, share: list[Step]) -> list[Step]:
        stop = max((each.stop for each in self._summary.unread if each.cause == "plugin_hung"), default=0)
        return [step._replace(drawn=None) if step.number < stop else step for step in share]

    def _note_unread(self, new: Unread) -> None:
        unread = list(self._summary.unread)
        if unread and unread[-1].cause == new.cause and new.first - unread[-1].stop <= SKIPPED_STEPS:
            new = replace(new, first=min(unread.pop().first, new.first))
        self._summary, self._summary_is_new = replace(self._summary, unread=[*unread, new]), True

    def _summarize(self) -> None:
        summary, watch = self._summary, self._state
        if watch:
            earlier = summary.found_before
            strip = [it if it.finding is None else replace(it, finding=earlier + it.finding) for it in watch.strip]
            summary = replace(
                summary,
                issued=earlier + watch.findings,
                characters=watch.characters,
                manners=dict(watch.manners.characters),
                confirmed=watch.state is WatchState.CONFIRMED,
                mismatched=watch.state is WatchState.MISMATCHED,
                stretches=strip,
            )
        self._summary = replace(summary, confirmed=False) if summary.problem else summary


class SeatAnalysis(WatchAnalysis):
    """The watch on a seat, which judges with what its sitting pinned."""

    stream: SeatStream

    def _claim(self, contexts: Contexts) -> Claim:
        return contexts.for_seat(self.key, self.stream.sitting)


class EnrollmentAnalysis(WatchAnalysis):
    """The watch on a live enrollment. Its ink may well be in a new style, so it is compared only with itself."""

    def _claim(self, contexts: Contexts) -> Claim:
        return contexts.for_enrollment()
