"""The daemon's kinds of time."""

import logging
from typing import NamedTuple

from wid_stream.db.retention import RetentionTime

log = logging.getLogger(__name__)

TOLERANCE = 60.0  # seconds by which the system's time may run ahead and be believed at once
SETTLING = 3600.0  # seconds of running for which a later time must stand before it is believed


class Moment(NamedTuple):
    """One instant, in seconds by three clocks."""

    wall: float  # Unix time, which may jump either way
    clock: float  # for time-outs: it stands still while the daemon is paused or cannot hear the pens
    monotonic: float


class RetentionClock:
    """The time by which things are deleted. A deletion cannot be undone, so a jump ahead must stand for a while."""

    def __init__(self, saved: RetentionTime | None, now: Moment) -> None:
        self.time = saved or RetentionTime(now.wall, now.wall)
        self._ticked = now.monotonic

    def tick(self, now: Moment) -> float:
        """Advance to this moment, and return the time that is believed."""
        elapsed, self._ticked = now.monotonic - self._ticked, now.monotonic
        believed = min(self.time.believed + elapsed, now.wall)
        claimed = min(self.time.claimed + elapsed, now.wall)
        if now.wall - believed <= TOLERANCE:
            self.time = RetentionTime(now.wall, now.wall)
        elif claimed - believed <= TOLERANCE:
            ahead = (now.wall - believed) / 60
            log.warning("the time is %.0f minutes later than last seen; deletion waits an hour to be sure of it", ahead)
            self.time = RetentionTime(believed, now.wall)
        elif self.time.waited + elapsed < SETTLING:
            self.time = RetentionTime(believed, claimed, self.time.waited + elapsed)
        else:
            self.time = RetentionTime(claimed, now.wall)
        return self.time.believed
