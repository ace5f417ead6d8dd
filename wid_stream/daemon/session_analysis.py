"""The analysis of a session: who is writing?"""

from collections.abc import Sequence

from wid_stream.daemon.analysis import Analysis
from wid_stream.daemon.contexts import Contexts
from wid_stream.daemon.streams import SessionResult, SessionStream, Span, TurnProgress
from wid_stream.db.database import Database
from wid_stream.db.sessions import StoredStroke, read_strokes
from wid_stream.db.snapshots import SessionSummary, Snapshot
from wid_stream.engine.advance import Job
from wid_stream.engine.feed import Feed
from wid_stream.engine.naming import Turn
from wid_stream.engine.outcomes import Fault, Outcome
from wid_stream.engine.session import Session
from wid_stream.engine.steps import job_for


class SessionAnalysis(Analysis[Session, SessionSummary]):
    """A session's analysis. Without a snapshot that its models can use, it reads the open turn again."""

    STEPS_A_SNAPSHOT = 120

    def __init__(self, stream: SessionStream, snapshot: Snapshot[SessionSummary], journal: Database) -> None:
        super().__init__(stream.key, snapshot, journal)
        self.stream, self._set_aside = stream, stream.set_aside
        self._progress, self._read_up_to = TurnProgress(), -1

    def begin_round(self, contexts: Contexts) -> Job | None:
        context = contexts.for_session(self.stream.pen)
        session = None if self._set_aside else self._session_for(context.gallery.toolkit.identity)
        self._share = self.backlog.take_share()
        return job_for(session, context, self._share) if session and self._share else None

    def end_round(self, outcomes: list[Outcome]) -> SessionResult:
        share, session, snapshot = self._share, self._state, None
        rested = bool(share) and share[-1].rest
        if share:
            self._cursor = max(self._cursor, share[-1].number if rested else share[-1].number + 1)
        if self._damaged:
            outcomes = [*outcomes, Fault("a stored stroke is damaged")]
            self._damaged.clear()
        if self._snapshot_is_due(outcomes):
            if session:
                self._summary = SessionSummary(session.decisions, session.turn.number, session.turn.first)
            snapshot = self._snapshot(with_state=not rested)  # a new turn needs only the summary
        self._share = []
        # Most strokes complete no piece, and so change nothing.
        if session and (outcomes or session.feed.read_up_to != self._read_up_to):
            self._progress, self._read_up_to = _progress(session.turn), session.feed.read_up_to
        return SessionResult(self.stream, share, outcomes, snapshot, self._progress, self._set_aside)

    def blame(self) -> None:
        self._set_aside, self._unopened = True, None

    def _rows(self, span: Span, most: int) -> Sequence[StoredStroke]:
        return read_strokes(self.journal, self.key, span.first, span.stop, most)

    def _session_for(self, version: str) -> Session:
        if self._state and self._version == version:
            return self._state
        if self._state:  # the pen has been given another recognizer, which begins a new turn
            self._summary = SessionSummary(self._state.decisions, self._state.turn.number + 1, self._cursor)
        summary = self._summary
        if not (session := self._open_snapshot(Session, version)):
            self._rewind(summary.first)
            session = Session(Feed(reached=summary.first), Turn(summary.turn, summary.first), summary.issued)
        self._state, self._version = session, version
        return session


def _progress(turn: Turn) -> TurnProgress:
    characters = turn.ink.characters
    return TurnProgress(turn.number, turn.state, turn.writer, characters, tuple(turn.candidates), tuple(turn.tied))
