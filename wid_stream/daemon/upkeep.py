"""The upkeep thread: it ends and deletes what is due."""

import threading

from wid_stream.daemon.clock import Moment, RetentionClock
from wid_stream.db import activity, erasure, feed
from wid_stream.db.directory import Directory
from wid_stream.db.retention import read_retention_time, save_retention_time
from wid_stream.exams.halls import recording as halls
from wid_stream.site import Site
from wid_stream.writers import cohorts, live_enrollment

EXPIRE_EVERY = 30.0  # seconds
OUTAGE = 2.0  # seconds for which the clock for time-outs stood still


class Upkeep:
    """Chores that may take seconds, and so must not hold up an ack. Another thread sets `scrubbed` after an erasure."""

    def __init__(self, site: Site, now: Moment) -> None:
        self.scrubbed = threading.Event()
        self._site = site
        self._retention: RetentionClock | None = None
        self._expired = now.monotonic
        self._time_lost, self._hearing_since = now.monotonic - now.clock, now.clock
        self._cut_off_at: dict[str, float] = {}

    def run(self, directory: Directory, in_charge: bool, cut_off: frozenset[str], now: Moment) -> None:
        """Do what is due. Only one worker is `in_charge` of the store. The pens in `cut_off` cannot be heard."""
        if self.scrubbed.is_set():
            self._purge()
        if not in_charge:
            self._retention = None
            return
        self._stop_enrollments(directory, cut_off, now)
        journal = self._site.store.journal
        self._retention = self._retention or RetentionClock(read_retention_time(journal), now)
        if now.monotonic - self._expired >= EXPIRE_EVERY:
            self._expired = now.monotonic
            believed = self._retention.tick(now)
            save_retention_time(journal, self._retention.time)
            erasure.expire(self._site.store, believed, self._site.settings.keep_idle_ink_seconds)
            halls.expire(self._site, believed)
            cohorts.expire(self._site, believed)
            feed.expire(journal, believed - self._site.settings.keep_feed_seconds)
            activity.store_totals(journal, directory.watches.keys())

    def _purge(self) -> None:
        self.scrubbed.clear()
        try:
            self._site.store.journal.purge_log()
        except BaseException:
            self.scrubbed.set()
            raise

    def _stop_enrollments(self, directory: Directory, cut_off: frozenset[str], now: Moment) -> None:
        """Time for which a pen could not be heard is not idle time."""
        lost = now.monotonic - now.clock
        if lost - self._time_lost > OUTAGE:
            self._hearing_since = now.clock
        self._time_lost = lost
        idle_seconds = self._site.settings.idle_seconds
        self._cut_off_at = {pen: at for pen, at in self._cut_off_at.items() if now.clock - at < idle_seconds}
        self._cut_off_at |= dict.fromkeys(cut_off, now.clock)
        unheard = directory.pen_assignments if now.clock - self._hearing_since < idle_seconds else self._cut_off_at
        live_enrollment.stop_finished(self._site.store, directory, now.wall, idle_seconds, unheard.keys())
