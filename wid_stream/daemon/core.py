"""The daemon without its sockets and timers. Three threads each call one method, and tests call all three in turn."""

import logging
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import sqlalchemy as sql

from wid_stream.daemon.analyst import Analyst, Result
from wid_stream.daemon.deadline import Deadline
from wid_stream.daemon.intake import Intake, Moment
from wid_stream.daemon.outlook import Outlook
from wid_stream.daemon.recorder import Recorder
from wid_stream.daemon.streams import Stream, Work
from wid_stream.engine import reports
from wid_stream.store import erasure, recordings
from wid_stream.store.journal import Journal, Mail
from wid_stream.store.site import Site

log = logging.getLogger(__name__)

MOST_BACKLOG = 8_000_000  # points waiting for the analyst, at 16 bytes each
EXPIRE_EVERY = 30.0


class Received(NamedTuple):
    topic: str
    payload: bytes | None


class Stored(NamedTuple):
    """What may be published, now that all that led to it is on disk."""

    replies: list[tuple[str, bytes]]
    mail: list[Mail]


class Core:
    def __init__(self, site: Site, now: Moment) -> None:
        self.site = site
        Outlook.read(site).rebuild(wait=True)
        self.outlook = Outlook.read(site)
        self.journal = Journal(site.store.journal)
        self.deadline = Deadline(site.store.folder, site.settings.plugin_deadline_seconds)
        if self.deadline.hang:
            log.error("a plugin hung the last process:\n%s", self.deadline.hang)
        self.intake = Intake(self.journal, site.settings, lambda pen: self.outlook.gallery_for(pen).toolkit.identity)
        self.recorder = Recorder(self.intake)
        self.analyst = Analyst(lambda stream: self.outlook.context_for(stream), self.deadline)
        self._work: deque[Work] = deque()
        self._results: deque[Result] = deque()
        self._forget: deque[Stream] = deque()
        self._delivered: deque[int] = deque()
        self._swept = self._expired = now.clock
        self._rebuilt, self._scrubbed, self._scrubs_due = True, self.outlook.directory.erased, 0
        erasure.scrub_journal(site.store, for_good=True)
        self.intake.directory = self.outlook.directory
        self.intake.resume(now)

    @property
    def overloaded(self) -> bool:
        return self.analyst.backlog > MOST_BACKLOG

    @property
    def has_work(self) -> bool:
        return bool(self._work or self.analyst.waiting or self._forget)

    def store(self, messages: Iterable[Received], now: Moment) -> Stored:
        """Take in messages and results, and commit. After an error, call again with no messages until it works."""
        intake = self.intake
        intake.directory = self.outlook.directory
        for topic, payload in messages:
            intake.receive(topic, payload, now)
        while self._results:
            self.recorder.record(self._results[0], now)
            self._results.popleft()
        while self._delivered:
            self.journal.changes.delivered.append(self._delivered.popleft())
        mail = self.journal.commit()
        if intake.work:
            self._work.append(intake.work.copy())
            intake.work.clear()
        replies = intake.replies(now)
        if now.clock - self._swept >= 1:
            self._swept = now.clock
            intake.sweep(now)
        return Stored(replies, mail)

    def analyse(self) -> None:
        while self._work:
            self.analyst.take(self._work.popleft())
        while self._forget:
            self.analyst.forget(self._forget.popleft())
        if self.analyst.waiting:
            self._results += self.analyst.run()

    def follow(self, now: Moment) -> None:
        """Catch up with the registry, and delete what is due."""
        store = self.site.store
        if store.revision() != self.outlook.directory.revision:
            self.outlook, self._rebuilt = Outlook.read(self.site), False
        if self.outlook.directory.erased != self._scrubbed:
            # Ink that was on its way to the journal during the erasure lands a moment later.
            self._scrubbed, self._scrubs_due = self.outlook.directory.erased, 2
        if self._scrubs_due:
            touched = set(erasure.scrub_journal(store, for_good=self._scrubs_due == 1))
            if self._scrubs_due == 2:
                self._forget += [
                    each.stream for each in list(self.intake.sessions.values()) if each.stream.key in touched
                ]
            store.journal.purge_log()
            self._scrubs_due -= 1
        recordings.stop_finished(store, self.outlook.directory, now.wall, self.site.settings.idle_seconds)
        if now.clock - self._expired >= EXPIRE_EVERY:
            self._expired = now.clock
            erasure.expire(store, now.wall, self.site.settings.keep_idle_ink_seconds)

    def rebuild(self) -> None:
        """Slow after a change of model, so it has a thread apart from `follow`."""
        if not self._rebuilt:
            self._rebuilt = True
            try:
                self._rebuilt = self.outlook.rebuild(wait=False) and self._rebuilt
            except sql.exc.OperationalError:
                self._rebuilt = False
                raise

    def render(self, mail: Mail) -> bytes:
        return msgspec.json.encode(reports.named(msgspec.msgpack.decode(mail.body), self.outlook.directory.names))

    def delivered(self, keys: Iterable[int]) -> None:
        self._delivered += keys
