"""Learns how far a pen's clock is off, from the messages that it sends while someone writes."""

from dataclasses import dataclass

from wid_stream.daemon.clock import Moment
from wid_stream.engine.reports import LATE

CLOCK_DOUBT = 5.0  # seconds by which a sound clock may be off
YEAR = 365 * 86_400.0
# A pen is live once its clock has kept pace with the arrival of this many messages, over this many seconds.
LIVE_MESSAGES, LIVE_SECONDS = 3, 2.0
JITTER, DRIFT = 0.75, 0.25  # by how much it may miss that pace: in seconds, and as a share of the time
LONGEST_PAUSE = 600.0  # seconds between two messages' ink in an upload: a longer leap may be the clock's


def claimed_time(at: float | None, received: float) -> float | None:
    """A message's `at` in Unix seconds. It should be in milliseconds, but some pens send seconds."""
    if not at:
        return None
    return at if abs(at - received) < YEAR else at / 1000


@dataclass(slots=True)
class PenClock:
    """One pen's clock. A message's lag is the time of its arrival less the time of writing that it claims.

    A slow clock and a late upload both show as a lag. But the lag of live ink stays as it is, and an upload's falls.
    """

    offset: float | None = None  # what must be added to the pen's time, once that is known
    catching_up: bool = False  # its latest messages came faster than they were written
    _confirmed: bool = False  # neither clock seems to have been set since the offset was last seen to hold
    _claimed: float = 0.0
    _our_origin: float = 0.0  # of our own clock, which moves when that is set
    _run_began: float = 0.0  # the run is the latest messages whose lag stayed as it was
    _run_lag: float = 0.0
    _run_messages: int = 0

    @property
    def is_checked(self) -> bool:
        """Whether a lag beyond the offset shows that ink is old."""
        return self.offset is not None and (self._confirmed or self.catching_up)

    def observe(self, claimed: float, now: Moment) -> None:
        """Learn from a message with new ink."""
        lag, origin = now.wall - claimed, now.wall - now.monotonic
        if claimed < self._claimed - CLOCK_DOUBT or abs(origin - self._our_origin) > LATE:
            self._confirmed = False
        self._claimed, self._our_origin = claimed, origin

        if self._keeps_pace(lag, now.monotonic):
            self.offset, self._confirmed, self.catching_up = min(lag, self._run_lag), True, False
        elif self.offset is not None and lag < self.offset - CLOCK_DOUBT:  # no ink comes from the future
            self.offset = None
        if abs(lag) <= CLOCK_DOUBT:
            self.offset = 0.0
        if self.offset is not None and lag <= self.offset + CLOCK_DOUBT:
            self._confirmed = True

    def written(self, claimed: float, received: float) -> float | None:
        """When the ink was written by our clock, or None if the claim cannot be true."""
        written = claimed + (self.offset or 0.0)
        return min(written, received) if -CLOCK_DOUBT <= received - written < YEAR else None

    def _keeps_pace(self, lag: float, monotonic: float) -> bool:
        """Add a message to the run, or begin a new one. Returns whether the run shows that the pen is live."""
        elapsed = monotonic - self._run_began
        if self._run_messages and abs(lag - self._run_lag) <= JITTER + DRIFT * min(elapsed, LATE):
            self._run_messages += 1
            return self._run_messages >= LIVE_MESSAGES and elapsed >= LIVE_SECONDS
        self.catching_up = bool(self._run_messages) and 0 < self._run_lag - lag < LONGEST_PAUSE
        self._run_began, self._run_lag, self._run_messages = monotonic, lag, 1
        return False
