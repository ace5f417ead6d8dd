"""Records the watches' findings, raises their alerts, and notices two candidates who have swapped seats."""

from wid_stream.daemon.analyst import Result
from wid_stream.daemon.intake import Intake, Moment
from wid_stream.daemon.streams import Stream
from wid_stream.db.schema import findings
from wid_stream.engine import reports
from wid_stream.engine.outcomes import Finding


class Alerts:
    def __init__(self, intake: Intake) -> None:
        self.journal, self.seating, self.topics, self.metrics = (
            intake.journal,
            intake.seating,
            intake.topics,
            intake.metrics,
        )
        self._news = False

    def record(self, result: Result, now: Moment) -> None:
        watch = result.stream.key
        for finding in (outcome for outcome in result.outcomes if isinstance(outcome, Finding)):
            row = {"watch_id": watch, "count": finding.count, "kind": finding.kind, "likely_id": finding.likely}
            span = {"first": finding.first, "stop": finding.stop, "at": now.wall}
            self.journal.changes.put(findings, (watch, finding.count), **row, **span, swapped_with=None)
            self._raise(result.stream, finding, now)
        if result.likely is not None and result.summary is not None:  # whose hand it is may show only later
            self.journal.amend_finding(watch, result.summary.issued - 1, likely_id=result.likely)
            self._news = True

    def pair_swapped_seats(self, now: Moment, anyway: bool) -> None:
        """Call after a commit. With `anyway` it looks even without news, since another worker may have had some."""
        desks, watches = self.seating.desks, self.seating.directory.watches
        if not (self._news or (anyway and any(desk.stream.summary.mismatched for desk in desks.values()))):
            return
        open_ = [row for row in self.journal.unpaired_findings() if row.watch_id in watches]
        by_hand = {(watches[row.watch_id].sitting, watches[row.watch_id].writer, row.likely_id): row for row in open_}
        for (sitting, claimed, likely), own in by_hand.items():
            other = by_hand.get((sitting, likely, claimed))
            # The lower key's worker does it for both, so that it is done once.
            if other and own.watch_id < other.watch_id and own.watch_id in desks:
                episodes = [f"{row.watch_id}/{row[1]}" for row in (own, other)]
                swap = {"id": f"{episodes[0]}/swap", "alert": "seat_swap", "episodes": episodes}
                finding = Finding(own[1], own.kind, claimed, likely, own.first, own.stop)
                self._raise(desks[own.watch_id].stream, finding, now, **swap)
                self.journal.amend_finding(own.watch_id, own[1], swapped_with=other.watch_id)
                self.journal.amend_finding(other.watch_id, other[1], swapped_with=own.watch_id)
        self._news = False

    def _raise(self, stream: Stream, finding: Finding, now: Moment, **extra: object) -> None:
        watched = self.seating.directory.watches[stream.key]
        if watched.sitting is None:
            return
        rows = [row for row in self.journal.evidence(stream.key, finding.first, finding.stop) if row.ink and row.counts]
        if not rows:  # erased a moment ago
            return
        last = rows[-1]
        first = next(row for row in rows if (row.pen, row.session) == (last.pen, last.session))
        body = reports.alert(finding, stream.key, last.pen, last.session, now.wall)
        body |= {"strokes": [first.number, last.number + 1], "sitting": watched.sitting_name}
        body |= reports.timing(last.written_at, last.received_at) | extra
        self.journal.post(stream.partition, self.topics.alerts, body)
        self.metrics.alerts.labels(body["alert"]).inc()
