"""Writes a watch's results into the journal, raises its alerts, and notices two candidates who have swapped seats."""

import logging
from collections.abc import Sequence
from itertools import pairwise

from wid_stream.daemon.clock import Moment
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.streams import SeatStream, WatchResult
from wid_stream.daemon.watches import OpenWatch, OpenWatches
from wid_stream.db.evidence import EvidenceKind, read_evidence
from wid_stream.db.findings import StoredFinding
from wid_stream.db.journal import Journal
from wid_stream.db.snapshots import WatchSummary
from wid_stream.engine import reports
from wid_stream.engine.outcomes import Fault, Finding
from wid_stream.engine.watch_states import WatchState
from wid_stream.wire import Topics

log = logging.getLogger(__name__)


class AlertRecorder:
    """Records findings. Each is committed with the snapshot that follows it, so no crash can lose or alter one."""

    def __init__(self, journal: Journal, watches: OpenWatches, topics: Topics, metrics: Metrics) -> None:
        self._journal, self._watches, self._topics, self._metrics = journal, watches, topics, metrics
        self._hands_named = False  # since swaps were last looked for

    def record(self, watch: OpenWatch, result: WatchResult, now: Moment) -> None:
        """Add one result to the changes that wait for the commit."""
        watch.progress = result.progress
        for outcome in result.outcomes:
            if isinstance(outcome, Fault):
                log.error("watch %d: %s", watch.key, outcome.detail, extra={"watch": watch.key})
                self._metrics.refusals.labels("plugin_failed").inc()
            elif isinstance(outcome, Finding):
                assert result.snapshot, "a finding always comes with one"
                self._record_finding(watch, outcome, result.snapshot.summary, now)
        if result.snapshot:
            self._journal.save_snapshot(watch.key, result.snapshot)
            watch.saved_cursor = result.snapshot.cursor
            # Whose hand it is may show only some time after the alert.
            if result.likely is not None and watch.findings and watch.findings[-1].likely != result.likely:
                self._journal.set_likely_writer(watch.findings[-1], result.likely)
                watch.findings[-1] = watch.findings[-1]._replace(likely=result.likely)
                self._hands_named = True

    def pair_swapped_seats(self, now: Moment, anyway: bool) -> None:
        """Raise `seat_swap` for two open episodes that each point to the other's candidate. Call it after a commit.

        With `anyway` it looks even if no hand has been named here, since another worker may have named one.
        """
        anyway = anyway and any(watch.progress.state is WatchState.MISMATCHED for watch in self._watches)
        if not (self._hands_named or anyway):
            return
        self._hands_named = False
        by_hand = {}
        for alert in self._journal.unpaired_alerts():
            if seat := self._watches.directory.watches.get(alert.watch):
                by_hand[seat.sitting, seat.writer, alert.likely] = alert
        for (sitting, claimed, likely), own in by_hand.items():
            other = by_hand.get((sitting, likely or 0, claimed))
            # The worker with the lower key does it for both, so that it is done once.
            if other and own.watch < other.watch and (watch := self._watches.get(own.watch)):
                episodes = [f"{each.watch}/{each.number}" for each in (own, other)]
                swap = {"id": f"{episodes[0]}/swap", "alert": "seat_swap", "episodes": episodes}
                span = own.first, own.stop
                finding = Finding(own.number, "other_hand_from_start", claimed, likely, *span, own.strength or 0.0)
                self._publish(watch, finding, now, **swap)
                self._journal.pair_findings(own, other)

    def _record_finding(self, watch: OpenWatch, finding: Finding, summary: WatchSummary, now: Moment) -> None:
        stored = StoredFinding(
            watch=watch.key,
            number=finding.count,
            kind=finding.kind,
            likely=finding.likely,
            swapped_with=None,
            first=finding.first,
            stop=finding.stop,
            at=now.wall,
            reading=summary.reading,
            strength=finding.strength,
            manner=finding.manner,
            notes=finding.notes,
            repeats=None,
        )
        stored = stored._replace(repeats=_repeated(stored, watch.findings, summary.read_before))
        watch.findings.append(stored)
        self._journal.add_finding(stored)
        self._hands_named |= finding.likely is not None
        if stored.repeats is None:
            self._publish(watch, finding, now)

    def _publish(self, watch: OpenWatch, finding: Finding, now: Moment, **extra: object) -> None:
        if not isinstance(watch.stream, SeatStream):  # a live enrollment just stops at a change of hand
            return
        rows = read_evidence(self._journal.database, watch.key, finding.first, finding.stop)
        if not (strokes := [row for row in rows if row.kind is EvidenceKind.STROKE]):  # erased a moment ago
            return
        last = strokes[-1]
        first = next(row for row in strokes if (row.pen, row.session) == (last.pen, last.session))
        sitting = self._watches.directory.watches[watch.key].sitting_name
        body = reports.alert(finding, watch.key, last.pen, last.session, now.wall)
        body |= {"strokes": [first.number, last.number + 1], "sitting": sitting}
        body |= reports.timing(last.written_at, last.received_at) | extra
        self._journal.post(watch.partition, self._topics.alerts, body)
        self._metrics.alerts.labels(body["alert"]).inc()


def _repeated(new: StoredFinding, known: Sequence[StoredFinding], read_before: int) -> int | None:
    """The number of the finding with which an earlier reading said the same of the same ink, if one did."""
    if new.first >= read_before:
        return None
    taken = {each.repeats for each in known if each.reading == new.reading}
    for old, following in reversed(list(pairwise([*known, None]))):
        if not old or old.reading == new.reading or not old.is_alert:
            continue
        if following and following.reading != old.reading:
            following = None
        if new.is_alert:
            overlaps = old.first < new.stop and new.first < (following.first if following else read_before)
            if overlaps and _original(old) not in taken:
                return _original(old)
        elif known[-1].repeats == _original(old) and following and not following.is_alert:
            return _original(following)
    return None


def _original(finding: StoredFinding) -> int:
    return finding.number if finding.repeats is None else finding.repeats
