"""Writes the analyst's results into the journal: snapshots, and the messages that they call for."""

import logging

from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.daemon.alerts import Alerts
from wid_stream.daemon.analyst import Result
from wid_stream.daemon.intake import Intake, Moment
from wid_stream.daemon.routing import Router
from wid_stream.daemon.status import Ended
from wid_stream.daemon.streams import Step, Stream
from wid_stream.db import schema
from wid_stream.engine import reports
from wid_stream.engine.outcomes import Decision, Fault, Transcript
from wid_stream.wire import Problem

log = logging.getLogger(__name__)


class Recorder:
    """Outcomes are committed with the snapshot that follows them, so a crash can neither lose nor alter one."""

    def __init__(self, intake: Intake) -> None:
        self.intake, self.journal, self.topics = intake, intake.journal, intake.topics
        self.router = Router(self.journal, self.topics) if intake.settings.routing else None
        self.metrics, self.alerts, self.ended = intake.metrics, Alerts(intake), Ended()

    def record(self, result: Result, now: Moment) -> None:
        stream = result.stream
        if not stream.pen and stream.key not in self.intake.seating.directory.watches:
            return
        self.metrics.lag.observe(now.wall - (result.steps[0].received or now.wall))
        for outcome in result.outcomes:
            if isinstance(outcome, Fault):
                self._fault(stream, "plugin_failed", f"{outcome.detail}; the ink is stored, but some was not read", now)
        if stream.pen:
            self._record_session(stream.pen, result, now)
        else:
            self.alerts.record(result, now)
        if result.summary is not None:
            self.journal.changes.put(
                schema.snapshots,
                stream.key,
                stream_id=stream.key,
                cursor=result.cursor,
                summary=blobs.dump(replace(result.summary, course=stream.course)),
                version=result.version,
                content=result.content,
            )

    def _record_session(self, pen: str, result: Result, now: Moment) -> None:
        stream, steps = result.stream, result.steps
        inked = [step for step in steps if step.drawn]
        decisions = [outcome for outcome in result.outcomes if isinstance(outcome, Decision)]
        directory = self.intake.seating.directory
        # A session whose ink all went to a watch has nothing to say.
        told = [each for each in decisions if each.characters or pen not in directory.pen_assignments]
        self._measure(stream, inked, told, now)
        for decision in told:
            cause = next((step for step in reversed(inked) if step.number < decision.stop), stream.latest)
            body = reports.verdict(decision, pen, stream.name, now.wall) | reports.timing(cause.written, cause.received)
            self.journal.post(stream.partition, self.topics.pen(pen, "writer"), body)
            if decision.writer is not None:
                key = stream.key, decision.writer
                self.journal.changes.put(schema.authors, key, session_id=stream.key, writer_id=decision.writer)
        for text in (outcome for outcome in result.outcomes if isinstance(outcome, Transcript)):
            body = {"id": f"{pen}/{stream.name}/text/{text.first}-{text.stop}", "pen": pen, "session": stream.name}
            body |= {"strokes": [text.first, text.stop], "text": text.text}
            self.journal.post(stream.partition, self.topics.pen(pen, "text"), body, stream.key)
        if inked:
            stream.latest = Step(0, None, inked[-1].written, inked[-1].received)
        if self.router:
            numbers, routes = [step.number for step in inked], directory.routes
            stream.course = self.router.forward(stream, stream.course, numbers, decisions, routes)
        if stream.set_aside and (session := self.intake.sessions[pen, stream.name]) and not session.arrivals.set_aside:
            session.arrivals.set_aside = True
            session.save()
            self._fault(stream, "set_aside", "this session's ink hangs a plugin; it is stored but not read", now)
        if steps[-1].rest:
            self.intake.rested(stream, result.cursor)

    def _measure(self, stream: Stream, inked: list[Step], decisions: list[Decision], now: Moment) -> None:
        if inked and not inked[0].number:
            stream.unanswered_since = inked[0].received
        for decision in decisions:
            if stream.unanswered_since and decision.state != "insufficient":
                self.metrics.time_to_verdict.observe(now.wall - stream.unanswered_since)
                stream.unanswered_since = None
            if decision.final:
                self.metrics.verdicts.labels(decision.state).inc()
                self.ended.note(stream.pen or "", stream.name, decision, now.wall)

    def _fault(self, stream: Stream, error: str, detail: str, now: Moment) -> None:
        kind, which = ("pen", stream.pen) if stream.pen else ("watch", stream.key)
        log.error("%s %s: %s", kind, which, detail, extra={kind: which, "cause": error})
        if stream.pen:
            self.intake.report(stream.pen, Problem(error, detail, stream.name), now)
        else:
            self.metrics.refusals.labels(error).inc()
