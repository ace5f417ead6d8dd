"""The journal's thread: it takes in messages and results, commits them, and says what may then be published."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from wid_stream import blobs
from wid_stream.daemon.analyst import Analyst
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.drift import DriftMonitor
from wid_stream.daemon.handover import Handover
from wid_stream.daemon.intake import Received
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.open_streams import OpenStreams
from wid_stream.daemon.pens import KnownPens
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.daemon.replies import Reply
from wid_stream.daemon.status import Health, StreamsStatus, WorkerStatus
from wid_stream.daemon.streams import Command
from wid_stream.db import erasure
from wid_stream.db.claims import Claims, ClaimsLost
from wid_stream.db.journal import OutboxMessage


@dataclass
class Committed:
    """What may be published, now that all that led to it is on disk."""

    replies: list[Reply] = field(default_factory=list)
    messages: list[OutboxMessage] = field(default_factory=list)
    erased: set[int] = field(default_factory=set)  # sessions whose ink and text must no longer go out


class JournalWriter:
    """The only writer of the claimed partitions' rows. Other threads put into its queues, and read `status`.

    After a store fault, call `step` again. A commit that failed is then repeated. After any other fault memory may be
    half changed, so it is read again from the journal, and the messages since the last commit are taken in anew.
    """

    def __init__(
        self,
        claims: Claims,
        latest_view: Callable[[], RegistryView],
        analyst: Analyst,
        metrics: Metrics,
        scrubbed: threading.Event,
    ) -> None:
        self.incoming: deque[Received] = deque()
        self.delivered: deque[int] = deque()  # keys in the outbox
        self.status = StreamsStatus()
        self.claims, self._latest_view, self._metrics, self._scrubbed = claims, latest_view, metrics, scrubbed
        self._requests, self._results = analyst.requests, analyst.results
        self._site = site = latest_view().site
        self._handover = Handover(site.store, claims)
        self._known_pens = KnownPens(2 * site.settings.most_sessions)
        self._drift = DriftMonitor(metrics, site.settings.most_sessions)
        self._streams: OpenStreams | None = None
        self._uncommitted: list[Received] = []
        self._sent: list[int] = []
        self._committed = Committed()
        self._erasures: int | None = latest_view().directory.erased

    @property
    def has_work(self) -> bool:
        """Whether another step would commit or publish something, with no further input."""
        streams = self._streams
        waiting = not streams or streams.journal.has_changes or streams.requests or streams.replies.has_errors
        return bool(waiting or self.incoming or self._results)

    def step(self, now: Moment, health: Health | None = None) -> Committed:
        """Take in what is queued, commit, and act on time-outs. Given `health`, also tell the fleet of it."""
        if self.claims.lost:
            raise ClaimsLost(self.claims.lost)
        with self._forgetting_after_a_fault():
            streams = self._streams or self._recall(now)
            self._take_in(streams, now)
            if health:
                streams.journal.save_survey(health.worker, now.wall, blobs.dump(WorkerStatus(health, self.status)))
        self._commit(streams, now)
        with self._forgetting_after_a_fault():
            if not self._scrub(streams):
                self._committed.messages += self._handover.rebalance(streams, now)
            if not streams.journal.has_changes:
                streams.look_around(now)
        self._drift.review(self._handover.served, now.monotonic)
        self.status = streams.status(self._handover.served, now)
        committed, self._committed = self._committed, Committed()
        return committed

    def close(self) -> None:
        """Give up the claims, and have the analyst forget every stream. What was not committed is lost."""
        self._forget()
        self.claims.close()

    def _recall(self, now: Moment) -> OpenStreams:
        directory = self._latest_view().directory
        streams = self._streams = OpenStreams(self._site, self._metrics, self._known_pens, self._drift, directory, now)
        for partition in self._handover.served:
            streams.take_up(partition, now)
        streams.receive(self._uncommitted, directory, now)
        return streams

    def _take_in(self, streams: OpenStreams, now: Moment) -> None:
        messages = [self.incoming.popleft() for _ in range(len(self.incoming))]
        self._uncommitted += messages
        streams.receive(messages, self._latest_view().directory, now)
        for _ in range(len(self._results)):
            streams.record(self._results.popleft(), now)
        self._sent += [self.delivered.popleft() for _ in range(len(self.delivered))]
        streams.journal.remove_sent(self._sent)

    def _commit(self, streams: OpenStreams, now: Moment) -> None:
        self._committed.messages += streams.journal.commit(self.claims.writing)
        self._uncommitted, self._sent = [], []
        if streams.requests:
            self._requests.append(streams.requests.copy())
            streams.requests.clear()
        self._committed.replies += streams.replies.take_due(now)

    def _scrub(self, streams: OpenStreams) -> bool:
        """Delete erased writers' live ink, which may have come after the command did so. Returns whether it was due."""
        erasures = streams.directory.erased
        if erasures == self._erasures and not streams.named_the_departed:
            return False
        self._erasures = None  # until it is done, whatever happens to `streams`
        with self.claims.writing() as journal:
            sessions = erasure.scrub(self._site.store, journal, streams.sessions.serves)
        self._committed.erased.update(sessions)
        streams.forget_ink(set(sessions))
        self._erasures, streams.named_the_departed = erasures, False
        self._scrubbed.set()
        return True

    @contextmanager
    def _forgetting_after_a_fault(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._forget()
            raise

    def _forget(self) -> None:
        if streams := self._streams:
            self._streams = None
            for partition in range(streams.journal.partitions):
                streams.let_go(partition)
            self._requests.append([(stream, what) for stream, what in streams.requests if what is Command.DROP])
