"""Puts one session's strokes in order: drops repeats, holds what came early, and remembers gaps."""

import msgspec

MOST_AHEAD, MOST_BYTES_AHEAD = 5000, 4 * 2**20
MOST_GAPS = 1000


class Arrivals(msgspec.Struct):
    """Which strokes of a session have come. All below `released` have been passed on, except the `missing` ranges."""

    released: int = 0
    missing: list[tuple[int, int]] = []
    end: int | None = None
    first_checksum: int | None = None  # tells a repeat from a new session under an old name
    contested: bool = False
    set_aside: bool = False
    watched: bool = False  # some of its ink went to a watch
    watch: int | None = None  # where its latest ink went that was beyond doubt
    clock_offset: float | None = None  # its pen's, while it has a watch

    @property
    def next(self) -> int:
        """The first stroke that has not come."""
        return self.missing[0][0] if self.missing else self.released

    @property
    def ended(self) -> bool:
        """Whether the session has an end, and nothing before it is still waited for."""
        return self.end is not None and self.released >= self.end

    @property
    def complete(self) -> bool:
        """Whether it has ended with no gap, and all its ink could be read."""
        return self.ended and not self.missing and not self.set_aside

    def fill(self, number: int) -> bool:
        """Whether this stroke belongs in a gap that was skipped, which is then that much smaller."""
        for index, (first, stop) in enumerate(self.missing):
            if first <= number < stop:
                around = (first, number), (number + 1, stop)
                self.missing[index : index + 1] = [(start, end) for start, end in around if start < end]
                return True
        return False


class Order[Item]:
    """The strokes that wait for earlier ones, each with its size in bytes."""

    def __init__(self, arrivals: Arrivals) -> None:
        self.arrivals = arrivals
        self.ahead: dict[int, tuple[Item, int]] = {}
        self.bytes_ahead = 0

    def has(self, number: int) -> bool:
        """Whether this stroke has come before."""
        if number >= self.arrivals.released:
            return number in self.ahead
        return not any(first <= number < stop for first, stop in self.arrivals.missing)

    def has_room(self, first: int, count: int, size: int) -> bool:
        """Whether a message's new strokes can be taken. Those that are next in line always can."""
        if first > self.arrivals.released:
            fits = len(self.ahead) + count <= MOST_AHEAD and self.bytes_ahead + size <= MOST_BYTES_AHEAD
            return fits and len(self.arrivals.missing) < MOST_GAPS
        return len(self.arrivals.missing) < MOST_GAPS or first <= self.arrivals.next or first == self.arrivals.released

    def hold(self, number: int, item: Item, size: int) -> None:
        """Keep a stroke until it is next in line."""
        self.ahead[number] = item, size
        self.bytes_ahead += size

    def release(self) -> list[Item]:
        """Remove the strokes that are next in line."""
        items = []
        while self.arrivals.released in self.ahead:
            item, size = self.ahead.pop(self.arrivals.released)
            items.append(item)
            self.bytes_ahead -= size
            self.arrivals.released += 1
        return items

    @property
    def blocked(self) -> bool:
        """Whether a stroke is being waited for."""
        return bool(self.ahead) or (self.arrivals.end or 0) > self.arrivals.released

    def skip(self) -> tuple[int, int]:
        """Stop waiting for the first gap."""
        first, stop = self.arrivals.released, min(self.ahead, default=self.arrivals.end or 0)
        self.arrivals.missing.append((first, stop))
        self.arrivals.released = stop
        return first, stop
