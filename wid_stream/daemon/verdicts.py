"""Writes a session's results into the journal: its snapshot, and the messages that they call for."""

import logging

from wid_stream.daemon.clock import Moment
from wid_stream.daemon.drift import DriftMonitor
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.replies import Replies
from wid_stream.daemon.routing import Router
from wid_stream.daemon.sessions import OpenSession
from wid_stream.daemon.status import StatusBoard
from wid_stream.daemon.streams import SessionResult
from wid_stream.db.directory import Directory
from wid_stream.db.journal import Journal
from wid_stream.engine import reports
from wid_stream.engine.outcomes import Decision, Fault, Transcript
from wid_stream.engine.steps import Step
from wid_stream.settings import Settings
from wid_stream.wire import Problem, Topics

log = logging.getLogger(__name__)


class VerdictRecorder:
    """Records verdicts. Each is committed with the snapshot that follows it, so no crash can lose or alter one."""

    def __init__(
        self,
        settings: Settings,
        journal: Journal,
        replies: Replies,
        board: StatusBoard,
        metrics: Metrics,
        drift: DriftMonitor,
    ) -> None:
        self._journal, self._replies, self._board, self._metrics = journal, replies, board, metrics
        self._drift, self._topics = drift, Topics(settings.prefix)
        self._router = Router(journal, self._topics) if settings.routing else None

    def record(self, session: OpenSession, result: SessionResult, directory: Directory, now: Moment) -> None:
        """Add one result to the changes that wait for the commit."""
        strokes = [step for step in result.steps if step.drawn]
        if strokes and strokes[0].number == 0:
            session.unanswered_since = strokes[0].received
        if result.set_aside and not session.arrivals.set_aside:
            session.arrivals.set_aside = True
            session.save()
            self._report(session, "set_aside", "this session's ink hangs a plugin; it is stored but not read", now)

        decisions = []
        for outcome in result.outcomes:
            if isinstance(outcome, Fault):
                detail = f"{outcome.detail}; the ink is stored, but some was not read"
                self._report(session, "plugin_failed", detail, now)
            elif isinstance(outcome, Transcript):
                self._post_text(session, outcome)
            elif isinstance(outcome, Decision):
                decisions.append(outcome)
                # A session whose ink all went to a watch has nothing to say.
                if outcome.characters or not (session.arrivals.watched or session.pen in directory.pen_assignments):
                    self._post_verdict(session, outcome, strokes, now)
        if self._router:
            self._router.forward(session, [step.number for step in strokes], decisions, directory.routes)

        if strokes:
            session.last_times = strokes[-1].written, strokes[-1].received
        if result.steps and result.steps[-1].rest:
            session.note_rest(result.steps[-1].number)
        if result.snapshot:
            session.save_snapshot(result.snapshot)
        session.progress = result.progress
        self._board.note(session)

    def _post_verdict(self, session: OpenSession, decision: Decision, strokes: list[Step], now: Moment) -> None:
        earlier = ((step.written, step.received) for step in reversed(strokes) if step.number < decision.stop)
        body = reports.verdict(decision, session.pen, session.name, now.wall)
        body |= reports.timing(*next(earlier, session.last_times))
        self._journal.post(session.partition, self._topics.pen(session.pen, "writer"), body)
        if decision.writer is not None:
            self._journal.add_author(session.key, decision.writer)
        if session.unanswered_since and decision.state != "insufficient":
            self._metrics.time_to_verdict.observe(max(now.wall - session.unanswered_since, 0))
            session.unanswered_since = None
        if decision.final:
            self._metrics.verdicts.labels(decision.state).inc()
            self._drift.note(session.pen, decision, now.monotonic)
            self._board.note_final(session, decision, now.wall, now.clock)

    def _post_text(self, session: OpenSession, text: Transcript) -> None:
        body = {
            "id": f"{session.pen}/{session.name}/text/{text.first}-{text.stop}",
            "pen": session.pen,
            "session": session.name,
            "strokes": [text.first, text.stop],
            "text": text.text,
        }
        self._journal.post(session.partition, self._topics.pen(session.pen, "text"), body, session.key)

    def _report(self, session: OpenSession, error: str, detail: str, now: Moment) -> None:
        log.error("pen %s: %s", session.pen, detail, extra={"pen": session.pen, "cause": error})
        self._replies.report(session.pen, Problem(error, detail, session.name), now)
