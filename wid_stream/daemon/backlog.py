"""The steps of one stream that wait for the analysis."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from wid_stream.daemon.streams import Span
from wid_stream.engine.steps import Step, first_share

SHARE_STEPS, SHARE_POINTS = 16, 4000  # of one stream in a round, so that no pen can hold up the others
MOST_POINTS = 100_000  # of one stream in memory
STEP_POINTS = 20  # what a step takes besides its ink, in points of 16 bytes


class Backlog:
    """A queue of steps in bounded memory: what does not fit is read from the journal when its time comes.

    `read` gives the steps of a span, but no more than the number that it is given.
    """

    def __init__(self, read: Callable[[Span, int], Iterable[Step]]) -> None:
        self._read = read
        self._waiting: deque[Step | Span] = deque()
        self.points = 0  # in memory
        self.stored_steps = 0  # left in the journal

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def append(self, item: Step | Span) -> None:
        """Add to the end."""
        if isinstance(item, Step):
            # The journal has no row for a session's rest.
            if self.points < MOST_POINTS or item.rest:
                self._waiting.append(item)
                self.points += STEP_POINTS + item.points
                return
            item = Span(item.number, item.number + 1)
        self.stored_steps += item.stop - item.first
        if self._waiting and isinstance(last := self._waiting[-1], Span) and last.stop == item.first:
            self._waiting[-1] = Span(last.first, item.stop)
        else:
            self._waiting.append(item)

    def prepend(self, span: Span) -> None:
        """Have these steps come first."""
        if span.first < span.stop:
            self._waiting.appendleft(span)
            self.stored_steps += span.stop - span.first

    def clear(self) -> None:
        """Forget all that waits."""
        self._waiting.clear()
        self.points = self.stored_steps = 0

    def take_share(self) -> list[Step]:
        """Remove the steps for one job. If the journal cannot be read, this raises and removes nothing."""
        if self._waiting and isinstance(span := self._waiting[0], Span):
            return self._take_stored(span)
        share = first_share(self._in_memory(), SHARE_STEPS, SHARE_POINTS)
        for step in share:
            self._waiting.popleft()
            self.points -= STEP_POINTS + step.points
        return share

    def _in_memory(self) -> Iterator[Step]:
        for item in self._waiting:
            if isinstance(item, Span):
                return
            yield item

    def _take_stored(self, span: Span) -> list[Step]:
        # Rows may have been deleted, or have never come: the stream then just moves past them.
        share = first_share(self._read(span, SHARE_STEPS), SHARE_STEPS, SHARE_POINTS) or [Step(span.stop - 1)]
        self._waiting.popleft()
        self.stored_steps -= span.stop - span.first
        self.prepend(Span(share[-1].number + 1, span.stop))
        return share
