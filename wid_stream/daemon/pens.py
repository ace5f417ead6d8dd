"""What is remembered of a pen across its sessions: its allowance, and signs that two devices share its id."""

from dataclasses import dataclass

BURST, RATE = 16 * 2**20, 64 * 2**10  # bytes, and bytes a second
LEAST_COST = 512  # of a message and of each stroke in it
MOST_SESSIONS = 64
ERROR_BURST, ERROR_RATE = 20, 2.0
SWITCHES_TO_REPORT = 3


@dataclass(slots=True)
class Bucket:
    capacity: float
    rate: float
    spent: float = 0.0
    at: float = 0.0

    def level(self, now: float) -> float:
        self.spent, self.at = max(self.spent - (now - self.at) * self.rate, 0), now
        return self.spent

    def take(self, amount: float, now: float) -> bool:
        if allowed := self.level(now) + amount <= self.capacity:
            self.spent += amount
        return allowed


class Pen:
    __slots__ = ("errors", "ink", "recent", "sessions", "switches")

    def __init__(self) -> None:
        self.ink, self.errors = Bucket(BURST, RATE), Bucket(ERROR_BURST, ERROR_RATE)
        self.sessions = 0
        self.recent: tuple[str, ...] = ()  # the last two sessions to send live ink
        self.switches = 0

    def alternates(self, session: str) -> bool:
        """Note live ink. One device moves on from session to session; only two go back and forth."""
        if self.recent[-1:] == (session,):
            return False
        self.switches = self.switches + 1 if session in self.recent else 0
        self.recent = (*self.recent[-1:], session)
        return self.switches % 100 == SWITCHES_TO_REPORT

    def forgettable(self, now: float) -> bool:
        return not (self.sessions or self.ink.level(now) or self.errors.level(now))
