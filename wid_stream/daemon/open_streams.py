"""All that the journal's thread has in memory. It can be thrown away at any time, and read again from the journal."""

from collections.abc import Collection

from wid_stream.daemon.alerts import AlertRecorder
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.drift import DriftMonitor
from wid_stream.daemon.intake import Intake, Received
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.open_sessions import OpenSessions
from wid_stream.daemon.pens import KnownPens
from wid_stream.daemon.replies import Replies
from wid_stream.daemon.status import StatusBoard, StreamsStatus
from wid_stream.daemon.streams import Request, Result, SessionResult, WatchProgress
from wid_stream.daemon.verdicts import VerdictRecorder
from wid_stream.daemon.watches import OpenWatches
from wid_stream.db.directory import Directory
from wid_stream.db.journal import Journal
from wid_stream.engine.outcomes import Decision
from wid_stream.site import Site
from wid_stream.wire import Topics

SWEEP_EVERY = 1.0  # seconds


class OpenStreams:
    """A worker's sessions and watches, with the changes, replies and requests that wait for the next commit."""

    def __init__(
        self,
        site: Site,
        metrics: Metrics,
        known_pens: KnownPens,
        drift: DriftMonitor,
        directory: Directory,
        now: Moment,
    ) -> None:
        settings = site.settings
        self.journal = journal = Journal(site.store.journal, settings.partitions or 1)
        self.requests: list[Request] = []
        self.replies = Replies(known_pens, metrics)
        self.named_the_departed = False  # a verdict was under way as its writer was erased
        self._metrics, self._drift, self._board = metrics, drift, StatusBoard()
        self._watches = OpenWatches(site.store, journal, self.requests, directory)
        self.sessions = OpenSessions(settings, journal, self._watches, self.requests, self.replies, self._board)
        self._intake = Intake(journal, self.sessions, known_pens, self.replies, self._board, metrics)
        self._verdicts = VerdictRecorder(settings, journal, self.replies, self._board, metrics, drift)
        self._alerts = AlertRecorder(journal, self._watches, Topics(settings.prefix), metrics)
        self._swept, self._swept_revision = now.clock, directory.revision

    @property
    def directory(self) -> Directory:
        """The directory by which ink is attributed and routed."""
        return self._watches.directory

    def take_up(self, partition: int, now: Moment) -> None:
        """Go on with a partition from where the journal has it."""
        self.journal.take_up(partition)
        self._watches.take_up(partition)
        self.sessions.take_up(partition, now)

    def let_go(self, partition: int) -> None:
        """Forget a partition's streams."""
        self._watches.let_go(partition)
        self.sessions.let_go(partition)

    def receive(self, messages: list[Received], directory: Directory, now: Moment) -> None:
        """Take in pens' messages, under this directory."""
        if directory is not self.directory:
            self._watches.follow(directory)
        self._intake.receive(messages, directory, now)

    def record(self, result: Result, now: Moment) -> None:
        """Take in one of the analyst's results, unless its stream has been closed since."""
        if isinstance(result, SessionResult):
            session = self.sessions.get(result.stream.pen, result.stream.name)
            if not (session and session.stream is result.stream):
                return
            self._verdicts.record(session, result, self.directory, now)
            for outcome in result.outcomes:
                if isinstance(outcome, Decision) and outcome.writer and outcome.writer not in self.directory.names:
                    self.named_the_departed = True
        else:
            watch = self._watches.get(result.stream.key)
            if not (watch and watch.stream is result.stream):
                return
            self._alerts.record(watch, result, now)
        if result.steps and result.steps[0].received:
            self._metrics.lag.observe(max(now.wall - result.steps[0].received, 0))

    def forget_ink(self, sessions: Collection[int]) -> None:
        """Let go of what these sessions hold, which has been erased from the journal."""
        for session in self.sessions:
            if session.key in sessions:
                session.forget_ink()
                self._board.note(session)

    def look_around(self, now: Moment) -> None:
        """Look for swapped seats and, about once a second, for time-outs. Call it only after a commit."""
        due = now.clock - self._swept >= SWEEP_EVERY
        self._alerts.pair_swapped_seats(now, anyway=due)
        if due:
            self.sessions.sweep(now)
        if due or self.directory.revision != self._swept_revision:
            self._watches.sweep(self._swept, now)
            self._swept_revision = self.directory.revision
        if due:
            self._swept = now.clock

    def status(self, partitions: frozenset[int], now: Moment) -> StreamsStatus:
        """How the streams stand."""
        watches: dict[int, WatchProgress] = {watch.key: watch.progress for watch in self._watches}
        warnings = []
        if unread := sum(bool(progress.problem) for progress in watches.values()):
            warnings.append(f"the ink of {unread} of the seats or live enrollments is kept, but not read; see the log")
        if self.sessions.turning_away:
            warnings.append("new sessions are refused, since `most_sessions` are open")
        sessions, ended, drift = self._board.sessions(), self._board.ended(now.clock), self._drift
        return StreamsStatus(partitions, sessions, ended, watches, tuple(warnings), drift.notices, drift.pens)
