"""Writes the analyst's results into the journal: snapshots, findings, and the messages that they call for."""

import logging

from msgspec.structs import replace

from wid_stream import blobs
from wid_stream.daemon.analyst import Result
from wid_stream.daemon.intake import Intake, Moment
from wid_stream.daemon.routing import Router
from wid_stream.daemon.streams import Step, Stream
from wid_stream.engine import reports
from wid_stream.engine.outcomes import Decision, Fault, Finding, Transcript
from wid_stream.store import schema
from wid_stream.wire import Problem

log = logging.getLogger(__name__)


class Recorder:
    """Outcomes are committed with the snapshot that follows them, so a crash can neither lose nor alter one."""

    def __init__(self, intake: Intake) -> None:
        self.intake, self.journal, self.topics = intake, intake.journal, intake.topics
        self.router = Router(self.journal, self.topics) if intake.settings.routing else None

    def record(self, result: Result, now: Moment) -> None:
        stream = result.stream
        if not stream.pen and stream.key not in self.intake.directory.watches:
            return
        for outcome in result.outcomes:
            if isinstance(outcome, Fault):
                self._fault(stream, "plugin_failed", f"{outcome.detail}; the ink is stored, but some was not read", now)
        if stream.pen:
            self._record_session(stream.pen, result, now)
        else:
            self._record_watch(result, now)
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
        watched = pen in self.intake.directory.tenancies
        for decision in decisions:
            if watched and not decision.characters:  # its ink went to a watch
                continue
            cause = next((step for step in reversed(inked) if step.number < decision.stop), stream.latest)
            body = reports.verdict(decision, pen, stream.name, now.wall) | reports.timing(cause.written, cause.received)
            self.journal.post(self.topics.pen(pen, "writer"), body)
            self.intake.counts[decision.state] += decision.final
            if decision.writer is not None:
                key = stream.key, decision.writer
                self.journal.changes.put(schema.authors, key, session_id=stream.key, writer_id=decision.writer)
        for text in (outcome for outcome in result.outcomes if isinstance(outcome, Transcript)):
            body = {"id": f"{pen}/{stream.name}/text/{text.first}-{text.stop}", "pen": pen, "session": stream.name}
            body |= {"strokes": [text.first, text.stop], "text": text.text}
            self.journal.post(self.topics.pen(pen, "text"), body, stream.key)
        if inked:
            stream.latest = Step(0, None, inked[-1].written, inked[-1].received)
        if self.router:
            numbers, routes = [step.number for step in inked], self.intake.directory.routes
            stream.course = self.router.forward(stream, stream.course, numbers, decisions, routes)
        if stream.set_aside and (session := self.intake.sessions[pen, stream.name]) and not session.arrivals.set_aside:
            session.arrivals.set_aside = True
            session.save()
            self._fault(stream, "set_aside", "this session's ink hangs a plugin; it is stored but not read", now)
        if steps[-1].rest:
            self.intake.rested(stream, result.cursor)

    def _record_watch(self, result: Result, now: Moment) -> None:
        watch, changes = result.stream.key, self.journal.changes
        for finding in (outcome for outcome in result.outcomes if isinstance(outcome, Finding)):
            row = {"watch_id": watch, "count": finding.count, "kind": finding.kind, "likely_id": finding.likely}
            span = {"first": finding.first, "stop": finding.stop, "at": now.wall}
            changes.put(schema.findings, (watch, finding.count), **row, **span, swapped_with=None)
            self._alert(watch, finding, now)
        if result.likely is not None and result.summary is not None:
            self._pair(watch, result.likely, now)

    def _pair(self, watch: int, likely: int, now: Moment) -> None:
        """Note whose hand it seems to be. Two candidates who each show the other's have swapped seats."""
        watches, own = self.intake.directory.watches, self.journal.last_finding(watch)
        if not own or own["swapped_with"]:
            return
        own["likely_id"] = likely
        pair = {watch: own}
        for key, other in watches.items():
            if (other.writer, other.sitting) == (likely, watches[watch].sitting):
                theirs = self.journal.last_finding(key)
                if theirs and theirs["likely_id"] == watches[watch].writer and not theirs["swapped_with"]:
                    own["swapped_with"], theirs["swapped_with"], pair[key] = key, watch, theirs
                    finding = Finding(
                        own["count"], own["kind"], watches[watch].writer, likely, own["first"], own["stop"]
                    )
                    swap = {"id": f"{watch}/{own['count']}/swap", "alert": "seat_swap"}
                    self._alert(
                        watch, finding, now, **swap, episodes=[f"{k}/{row['count']}" for k, row in pair.items()]
                    )
        for key, row in pair.items():
            self.journal.changes.put(schema.findings, (key, row["count"]), **row)

    def _alert(self, watch: int, finding: Finding, now: Moment, **extra: object) -> None:
        watched = self.intake.directory.watches[watch]
        if watched.sitting is None:
            return
        rows = [row for row in self.journal.evidence(watch, finding.first, finding.stop) if row.ink and row.counts]
        last = rows[-1]
        first = next(row for row in rows if (row.pen, row.session) == (last.pen, last.session))
        body = reports.alert(finding, watch, last.pen, last.session, now.wall)
        body |= {"strokes": [first.number, last.number + 1], "sitting": watched.sitting_name}
        self.journal.post(self.topics.alerts, body | reports.timing(last.written_at, last.received_at) | extra)

    def _fault(self, stream: Stream, error: str, detail: str, now: Moment) -> None:
        log.error("%s: %s", f"pen {stream.pen}" if stream.pen else f"watch {stream.key}", detail)
        if stream.pen:
            self.intake.report(stream.pen, Problem(error, detail, stream.name), now)
        else:
            self.intake.counts[error] += 1
