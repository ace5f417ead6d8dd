"""Puts one session's strokes in order: drops repeats, holds what came early, and remembers gaps."""

from typing import Generic, TypeVar

import msgspec

Item = TypeVar("Item")

MOST_AHEAD, MOST_BYTES_AHEAD = 5000, 4 * 2**20
MOST_GAPS = 1000


class Arrivals(msgspec.Struct):
    """Every stroke below `released` has been handed on, except those in the `missing` ranges."""

    released: int = 0
    missing: list[tuple[int, int]] = []
    end: int | None = None
    first_checksum: int | None = None  # tells a repeat from a new session under an old name
    contested: bool = False
    set_aside: bool = False

    @property
    def next(self) -> int:
        return self.missing[0][0] if self.missing else self.released

    @property
    def ended(self) -> bool:
        return self.end is not None and self.released >= self.end

    def fill(self, number: int) -> bool:
        """Whether this stroke belongs in a gap that was skipped, which is then that much smaller."""
        for index, (first, stop) in enumerate(self.missing):
            if first <= number < stop:
                self.missing[index : index + 1] = [
                    gap for gap in ((first, number), (number + 1, stop)) if gap[0] < gap[1]
                ]
                return True
        return False


class Order(Generic[Item]):
    def __init__(self, arrivals: Arrivals) -> None:
        self.arrivals = arrivals
        self.ahead: dict[int, tuple[Item, int]] = {}
        self.bytes_ahead = 0

    def has(self, number: int) -> bool:
        if number >= self.arrivals.released:
            return number in self.ahead
        return not any(first <= number < stop for first, stop in self.arrivals.missing)

    def has_room(self, first: int, count: int, size: int) -> bool:
        """Strokes that are next in line always fit."""
        if first > self.arrivals.released:
            fits = len(self.ahead) + count <= MOST_AHEAD and self.bytes_ahead + size <= MOST_BYTES_AHEAD
            return fits and len(self.arrivals.missing) < MOST_GAPS
        return len(self.arrivals.missing) < MOST_GAPS or first <= self.arrivals.next or first == self.arrivals.released

    def hold(self, number: int, item: Item, size: int) -> None:
        self.ahead[number] = item, size
        self.bytes_ahead += size

    def release(self) -> list[Item]:
        items = []
        while held := self.ahead.pop(self.arrivals.released, None):
            items.append(held[0])
            self.bytes_ahead -= held[1]
            self.arrivals.released += 1
        return items

    @property
    def blocked(self) -> bool:
        return bool(self.ahead) or (self.arrivals.end or 0) > self.arrivals.released

    def skip(self) -> tuple[int, int]:
        """Stop waiting for the first gap."""
        gap = self.arrivals.released, min(self.ahead, default=self.arrivals.end or 0)
        self.arrivals.missing.append(gap)
        self.arrivals.released = gap[1]
        return gap
