"""How a gallery keeps its projected styles, so that a crowd is small in memory and quick to change and to search."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from wid_stream.arrays import Flags, Floats
from wid_stream.engine.toolkit import checked, table_of
from wid_stream.plugin.roles import ApproximateScorer, Fit, Matcher

BLOCK = 2048  # rows of an index that are prepared together


@dataclass(frozen=True, eq=False)
class ProfileRows:
    """One matcher's rows. Each is an array of its own, which the next gallery shares and erasing frees.

    If `compact`, they keep the upper half of each float32. That widens ten times as fast as a float16 does.
    """

    rows: list[np.ndarray]
    compact: bool = False

    def only(self, kept: Flags) -> ProfileRows:
        return ProfileRows(list(compress(self.rows, kept.tolist())), self.compact)

    def compacted(self) -> ProfileRows:
        return self if self.compact else ProfileRows([_halved(row) for row in self.rows], compact=True)

    def extended(self, rows: Floats) -> ProfileRows:
        return ProfileRows(self.rows + [row.copy() for row in self.as_stored(rows)], self.compact)

    def as_stored(self, rows: Floats) -> np.ndarray:
        return _halved(rows) if self.compact else rows

    def take(self, listed: Iterable[int], visitors: Iterable[np.ndarray] = ()) -> Floats:
        """The listed rows, and then some others that have been `as_stored`."""
        rows = np.array([*map(self.rows.__getitem__, listed), *visitors], dtype=np.uint32 if self.compact else None)
        return np.left_shift(rows, 16, out=rows).view(np.float32) if self.compact else rows


@dataclass(frozen=True, eq=False)
class Index:
    """Scores probes against all the lead matcher's rows, block by block. In a crowd it does so roughly, if it can."""

    matcher: Matcher
    fit: Fit
    stored_rows: ProfileRows
    blocks: Sequence[Callable[[Floats], Floats]] = ()

    def updated(self, kept: Flags, stored_rows: ProfileRows) -> Index:
        """`stored_rows` holds the kept rows, then the new ones. Full blocks before the first gap stay as they are."""
        whole = int(kept.cumprod().sum()) // BLOCK if stored_rows.compact == self.stored_rows.compact else 0
        rows = range(len(stored_rows.rows))
        new = [
            self._block(stored_rows.take(rows[at : at + BLOCK]), stored_rows.compact)
            for at in rows[whole * BLOCK :: BLOCK]
        ]
        return Index(self.matcher, self.fit, stored_rows, [*self.blocks[:whole], *new])

    def scores(self, probes: Floats) -> Floats:
        """(probes, rows)"""

        def score() -> Floats:
            return np.concatenate([block(probes) for block in self.blocks] or [np.empty((len(probes), 0))], axis=1)

        return checked(self.matcher, score, table_of(len(probes), len(self.stored_rows.rows)))

    def _block(self, rows: Floats, crowded: bool) -> Callable[[Floats], Floats]:
        matcher, fit = self.matcher, self.fit
        if crowded and isinstance(matcher, ApproximateScorer):
            return checked(matcher, partial(matcher.rough_scorer, fit, rows), callable)
        return lambda probes: matcher.score(fit, probes, rows)


def _halved(rows: Floats) -> np.ndarray:
    bits = np.ascontiguousarray(rows, dtype=np.float32).view(np.uint32)
    return ((bits + 0x8000) >> 16).astype(np.uint16)
