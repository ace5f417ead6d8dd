"""What the analyst keeps for any stream: the engine's state, how far it has got, and the steps that wait."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from wid_stream import blobs
from wid_stream.daemon.backlog import Backlog
from wid_stream.daemon.contexts import Contexts
from wid_stream.daemon.streams import Result, Span
from wid_stream.db.database import Database
from wid_stream.db.evidence import Evidence
from wid_stream.db.sessions import StoredStroke
from wid_stream.db.snapshots import SessionSummary, Snapshot, WatchSummary
from wid_stream.engine.advance import Job
from wid_stream.engine.outcomes import Decision, Finding, Outcome
from wid_stream.engine.session import Session
from wid_stream.engine.steps import Step
from wid_stream.engine.watch import Watch
from wid_stream.errors import InkError

log = logging.getLogger(__name__)


class Analysis[EngineState: (Session, Watch), Summary: (SessionSummary, WatchSummary)](ABC):
    """The analysis of one stream. The analyst calls `begin_round`, runs the job, and calls `end_round`."""

    STEPS_A_SNAPSHOT: ClassVar[int]

    def __init__(self, key: int, snapshot: Snapshot[Summary], journal: Database) -> None:
        self.key, self.journal = key, journal
        self.backlog = Backlog(self._read)
        self.snapshot_wanted = False  # once nothing waits
        self._state: EngineState | None = None
        self._summary: Summary = snapshot.summary
        self._cursor = self._saved_cursor = snapshot.cursor
        self._version, self._unopened = snapshot.version, snapshot.content
        self._share: list[Step] = []
        self._damaged: set[int] = set()  # the numbers of stored steps that could not be read

    def add(self, item: Step | Span) -> None:
        """Queue steps."""
        self.backlog.append(item)

    @abstractmethod
    def begin_round(self, contexts: Contexts) -> Job | None:
        """Take the next share of steps, and return the engine's job for it. If the store fails, nothing is lost."""

    @abstractmethod
    def end_round(self, outcomes: list[Outcome]) -> Result:
        """Move past the share, and report what came of it."""

    @abstractmethod
    def blame(self) -> None:
        """Keep the ink that hung a plugin in the last process from doing so again."""

    @abstractmethod
    def _rows(self, span: Span, most: int) -> Sequence[StoredStroke | Evidence]: ...

    def _read(self, span: Span, most: int) -> Iterator[Step]:
        for row in self._rows(span, most):
            try:
                yield row.step()
            except (InkError, *blobs.DAMAGE):
                number = row.position if isinstance(row, Evidence) else row.number
                self._damaged.add(number)
                yield Step(number)

    def _open_snapshot(self, kind: type[EngineState], version: str) -> EngineState | None:
        """The saved state, if it is whole and these models can go on from it."""
        content, self._unopened = self._unopened, None
        if not content or self._version != version:
            return None
        try:
            return blobs.load(content, kind)
        except blobs.DAMAGE:
            log.error("the snapshot of stream %d cannot be opened, so its ink is read again", self.key)
            return None

    def _rewind(self, first: int) -> None:
        self.backlog.prepend(Span(first, self._cursor))
        self._cursor = self._saved_cursor = first

    def _snapshot_is_due(self, outcomes: list[Outcome]) -> bool:
        return (
            self._cursor - self._saved_cursor >= self.STEPS_A_SNAPSHOT
            or bool(outcomes and any(isinstance(outcome, Decision | Finding) for outcome in outcomes))
            or bool(self._share and (self._share[-1].rest or self._share[-1].ruling))
            or (self.snapshot_wanted and not self.backlog)
        )

    def _snapshot(self, with_state: bool = True) -> Snapshot[Summary]:
        self._saved_cursor = self._cursor
        self.snapshot_wanted = self.snapshot_wanted and bool(self.backlog)
        content = blobs.dump(self._state) if self._state and with_state else self._unopened
        return Snapshot(self._summary, self._cursor, self._version, content)
