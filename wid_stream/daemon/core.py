"""The daemon without its sockets and timers. Each of its threads calls one method, and tests call them in turn."""

import logging
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import sqlalchemy as sql

from wid_stream.daemon.analyst import Analyst, Result
from wid_stream.daemon.deadline import Deadline
from wid_stream.daemon.intake import Intake, Moment
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.recorder import Recorder
from wid_stream.daemon.registry_view import RegistryView
from wid_stream.daemon.streams import Stream, Work
from wid_stream.db import activity, erasure, schema
from wid_stream.db.claims import Claims, ClaimsLost, FleetClaims
from wid_stream.db.journal import Changes, Journal, OutboxMessage
from wid_stream.engine import reports
from wid_stream.site import Site
from wid_stream.wire import Topics
from wid_stream.writers import live_enrollment

log = logging.getLogger(__name__)

MOST_BACKLOG = 8_000_000  # points waiting for the analyst, at 16 bytes each
EXPIRE_EVERY = 30.0


class Received(NamedTuple):
    topic: str
    payload: bytes | None


class Stored(NamedTuple):
    """What may be published, now that all that led to it is on disk."""

    replies: list[tuple[str, bytes]]
    mail: list[OutboxMessage]


class Core:
    def __init__(self, site: Site, now: Moment) -> None:
        self.site, self.topics, self.metrics = site, Topics(site.settings.prefix), Metrics()
        self.view = RegistryView.current(site)
        self.deadline = Deadline(site.store.folder, site.settings.plugin_deadline_seconds)
        if self.deadline.hang:
            log.error("a plugin hung the last process:\n%s", self.deadline.hang)
        self.analyst = Analyst(lambda stream: self.view.context_for(stream), self.deadline)
        self._work: deque[Work] = deque()
        self._results: deque[Result] = deque()
        self._forget: deque[Stream] = deque()
        self._swept = self._expired = now.clock
        self._rebuilt, self._scrubbed, self._scrubs_due = True, self.view.directory.erased, 0
        self._begin()
        self._rebalance(now)

    def start_afresh(self) -> None:
        """After `ClaimsLost`. What was not committed is forgotten, and was never acknowledged or published."""
        for partition in list(self.intake.partitions):
            self.intake.let_go(partition)
        self._begin()

    def _begin(self) -> None:
        site, store, partitions = self.site, self.site.store, self.site.settings.partitions or 1
        terms = f"{site.settings.prefix} {site.policy} {site.toolkit().identity}"
        self.claims = FleetClaims(store.journal, partitions, terms) if store.shared else Claims(store.journal)
        self.journal = Journal(store.journal, partitions)
        self.intake = Intake(
            self.journal, site.settings, self.metrics, lambda pen: self.view.gallery_for(pen).toolkit.identity
        )
        self.intake.seating.directory = self.view.directory
        self.recorder = Recorder(self.intake)
        self._mail: list[OutboxMessage] = []
        self._delivered: deque[int] = deque()

    @property
    def overloaded(self) -> bool:
        return self.analyst.backlog > MOST_BACKLOG

    @property
    def has_work(self) -> bool:
        return bool(self._work or self.analyst.waiting or self._forget)

    def store(self, messages: Iterable[Received], now: Moment) -> Stored:
        """Take in messages and results, and commit. After an error, call again with no messages until it works."""
        if self.claims.lost:
            raise ClaimsLost(self.claims.lost)
        intake = self.intake
        intake.seating.directory = self.view.directory
        for topic, payload in messages:
            intake.receive(topic, payload, now)
        self.commit(now)
        if sweeping := now.clock - self._swept >= 1:
            self._swept = now.clock
        self._rebalance(now)
        self.recorder.alerts.pair_swapped_seats(now, sweeping)
        if sweeping:
            intake.sweep(now)
        stored, self._mail = Stored(intake.replies(now), self._mail), []
        return stored

    def commit(self, now: Moment) -> None:
        while self._results:
            if not self._results[0].stream.given_up:
                self.recorder.record(self._results[0], now)
            self._results.popleft()
        while self._delivered:
            self.journal.changes.spent[schema.outbox].append(self._delivered.popleft())
        self._mail += self.journal.commit(self.claims.writing)
        if self.intake.work:
            self._work.append(self.intake.work.copy())
            self.intake.work.clear()

    def _rebalance(self, now: Moment) -> None:
        """Take up or let go of one partition, so that the others' pens wait little. No change may be waiting."""
        intake, held = self.intake, self.claims.held
        if len(held) > self.claims.quota:
            intake.let_go(partition := max(held))
            self.claims.release(partition)
            log.info("let go of partition %d", partition, extra={"partition": partition})
        elif held - intake.partitions:
            self._take_up(min(held - intake.partitions), now)

    def _take_up(self, partition: int, now: Moment) -> None:
        intake, erased = self.intake, self.view.directory.erased
        try:
            with self.claims.writing() as journal:
                erasure.scrub(self.site.store, journal, lambda pen: intake.seating.partition_of(pen) == partition)
            mail = self.journal.take_up(partition)
            intake.take_up(partition, now)
        except BaseException:
            intake.let_go(partition)
            self.journal.changes = Changes()
            raise
        self._mail += mail
        if self.view.directory.erased != erased:  # its scrub may have missed these sessions
            self._scrubs_due = 2
        if self.site.store.shared:
            log.info("took up partition %d", partition, extra={"partition": partition})

    def analyse(self) -> bool:
        """One round. Returns whether there is something to publish."""
        while self._work:
            self.analyst.take(self._work.popleft())
        while self._forget:
            self.analyst.forget(self._forget.popleft())
        self._results += (results := self.analyst.run() if self.analyst.waiting else [])
        return any(result.outcomes for result in results)

    def follow(self) -> None:
        """Catch up with the registry."""
        store = self.site.store
        if self.view.is_outdated():
            self.view, self._rebuilt = RegistryView.read(self.site), False
        if self.view.directory.erased != self._scrubbed:
            # Ink that was on its way to the journal during the erasure lands a moment later.
            self._scrubbed, self._scrubs_due = self.view.directory.erased, 2
        if self._scrubs_due:
            with self.claims.writing() as journal:
                touched = set(erasure.scrub(store, journal, lambda pen: self._scrubs_due == 1 and self.intake.has(pen)))
            if self._scrubs_due == 2:
                self._forget += [
                    each.stream for each in list(self.intake.sessions.values()) if each.stream.key in touched
                ]
            store.journal.purge_log()
            self._scrubs_due -= 1

    def tidy(self, now: Moment) -> None:
        """End and delete what is due. One worker is enough for that."""
        store = self.site.store
        if 0 not in self.intake.partitions:
            return
        live_enrollment.stop_finished(store, self.view.directory, now.wall, self.site.settings.idle_seconds)
        if now.clock - self._expired >= EXPIRE_EVERY:
            self._expired = now.clock
            activity.store_totals(store.journal, self.view.directory.watches.keys())
            erasure.expire(store, now.wall, self.site.settings.keep_idle_ink_seconds)

    def rebuild(self) -> None:
        """Slow after a change of model or fit, so it has a thread apart from `follow`."""
        if not self._rebuilt:
            self._rebuilt = True
            try:
                self._rebuilt = self.view.rebuild() and self._rebuilt
                self.view.take_up_new_fits()
            except sql.exc.OperationalError:
                self._rebuilt = False
                raise

    def render(self, mail: OutboxMessage) -> list[tuple[str, bytes]]:
        """The topic and the payload; and then the pen's own copy, if it may have one."""
        directory, (pen, _) = self.view.directory, self.topics.split(mail.topic)
        bodies = {mail.topic: (body := reports.named(msgspec.msgpack.decode(mail.body), directory.names))}
        if (
            self.site.settings.tell_pens
            and mail.topic == self.topics.pen(pen, "writer")
            and not directory.sitting_is_open
        ):
            bodies[self.topics.pen(pen, "verdict")] = {key: body[key] for key in body if key != "candidates"}
        return [(topic, msgspec.json.encode(body)) for topic, body in bodies.items()]

    def delivered(self, keys: Iterable[int]) -> None:
        self._delivered += keys
