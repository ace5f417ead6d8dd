"""What is remembered of a pen across its sessions: its allowance, its clock, and signs of a shared id."""

from collections import OrderedDict
from dataclasses import dataclass, field

from wid_stream.daemon.pen_clock import PenClock
from wid_stream.engine.reports import LATE

BURST, RATE = 16 * 2**20, 64 * 2**10  # bytes, and bytes a second
LEAST_COST = 512  # of a message and of each stroke in it
MOST_SESSIONS = 64
ERROR_BURST, ERROR_RATE = 20, 2.0
SWITCHES_TO_REPORT = 3


@dataclass(slots=True)
class Allowance:
    """How much may be spent at once, and how much more each second."""

    capacity: float
    rate: float
    spent: float = 0.0
    at: float = 0.0

    def take(self, amount: float, clock: float) -> bool:
        """Spend this much, if it is allowed."""
        self.spent = max(self.spent - (clock - self.at) * self.rate, 0)
        self.at = clock
        if allowed := self.spent + amount <= self.capacity:
            self.spent += amount
        return allowed


@dataclass(slots=True)
class KnownPen:
    """One pen, as its messages have shown it."""

    ink: Allowance = field(default_factory=lambda: Allowance(BURST, RATE))
    errors: Allowance = field(default_factory=lambda: Allowance(ERROR_BURST, ERROR_RATE))
    clock: PenClock = field(default_factory=PenClock)
    earliest: float = 0.0  # no ink that is still to come is older
    heard_at: float = 0.0
    _recent: tuple[str, ...] = ()  # the last two sessions to send live ink
    _switches: int = 0

    def note_arrival(self, now: float) -> None:
        """Note new ink. A pen that then kept quiet for a while had nothing left to upload."""
        if now - self.heard_at >= LATE:
            self.earliest = self.heard_at
        self.heard_at = now

    def alternates(self, session: str) -> bool:
        """Note live ink, and say now and then if two sessions take turns: one device only moves on."""
        if self._recent[-1:] == (session,):
            return False
        self._switches = self._switches + 1 if session in self._recent else 0
        self._recent = (*self._recent[-1:], session)
        return self._switches % 100 == SWITCHES_TO_REPORT


class KnownPens:
    """The pens that were heard most lately."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._pens: OrderedDict[str, KnownPen] = OrderedDict()

    def __getitem__(self, pen: str) -> KnownPen:
        if pen in self._pens:
            self._pens.move_to_end(pen)
        else:
            self._pens[pen] = KnownPen()
            if len(self._pens) > self._most:
                self._pens.popitem(last=False)
        return self._pens[pen]
