"""The daemon without its sockets and timers: one part for each thread. Tests run the parts one after another."""

import logging
from contextlib import suppress

from wid_stream.daemon.analyst import Analyst
from wid_stream.daemon.clock import Moment
from wid_stream.daemon.contexts import Contexts
from wid_stream.daemon.deadline import Deadline
from wid_stream.daemon.faults import STORE_FAULTS
from wid_stream.daemon.journal_writer import JournalWriter
from wid_stream.daemon.metrics import Metrics
from wid_stream.daemon.registry_view import GalleryBuilder, RegistryFollower, RegistryView
from wid_stream.daemon.upkeep import Upkeep
from wid_stream.db.claims import Claims, FleetClaims
from wid_stream.site import Site

log = logging.getLogger(__name__)

LAST_PURGE = 2.0  # seconds that a stop waits for other programs to let go of the journal's log


class Core:
    """Puts the daemon's parts together. Each part belongs to one thread, as docs/architecture.md describes."""

    def __init__(self, site: Site, now: Moment) -> None:
        self.site, self.metrics = site, Metrics()
        self.follower = RegistryFollower(site)
        self._pin_open_sittings()
        self.builder, self.upkeep = GalleryBuilder(self.view), Upkeep(site, now)
        self.deadline = Deadline(site.store.folder, site.settings.plugin_deadline_seconds)
        if self.deadline.last_trace:
            log.error("the last process was ended in the middle of an analysis:\n%s", self.deadline.last_trace)
        self.analyst = Analyst(site.store.journal, lambda: self.view, self.deadline)
        self.writer = self._new_writer()

    @property
    def view(self) -> RegistryView:
        """The latest view of the registry."""
        return self.follower.view

    def review_claims(self) -> None:
        """One round of the claims' thread."""
        self.writer.claims.review()

    def rebuild(self) -> None:
        """One round of the gallery builder's thread."""
        self.builder.rebuild(self.view)

    def tidy(self, now: Moment, cut_off: frozenset[str] = frozenset()) -> None:
        """One round of the upkeep thread."""
        self.upkeep.run(self.view.directory, 0 in self.writer.status.partitions, cut_off, now)

    def rejoin(self) -> None:
        """Start over after `ClaimsLost`. What was not committed was never acknowledged or published."""
        self.writer.close()
        self.writer = self._new_writer()

    def stop(self, now: Moment) -> None:
        """Commit what is left, and leave no deleted ink in the journal's log. No thread may be at work."""
        with suppress(*STORE_FAULTS):  # all that was acknowledged is stored, and the next start does the rest
            self.writer.step(now)
        try:
            self.site.store.journal.purge_log(LAST_PURGE)
        except STORE_FAULTS as error:
            log.warning("%s", error)
        self.close()

    def close(self) -> None:
        """Let go of the claims and the files, and commit nothing."""
        self.writer.close()
        self.deadline.close()

    def _new_writer(self) -> JournalWriter:
        site, store = self.site, self.site.store
        claims = Claims(store.journal)
        if store.shared:
            terms = f"{site.settings.prefix} {site.policy} {site.installed_toolkit().identity}"
            claims = FleetClaims(store.journal, site.settings.partitions or 1, terms)
        return JournalWriter(claims, lambda: self.view, self.analyst, self.metrics, self.upkeep.scrubbed)

    def _pin_open_sittings(self) -> None:
        """After a change of models that takes a while, which is better spent before any pen waits for a verdict."""
        contexts = Contexts(self.view)
        for sitting in self.view.directory.open_sittings:
            contexts.pinned(sitting)
        self.follower.follow()
